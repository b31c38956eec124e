"""An artist's uploads on their way to a style: how they are paired, and where their eyes are."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2

from facesketch.errors import FacesketchError, PairingError
from facesketch.execution.executor import Threads
from facesketch.faces.face import Choice, Face
from facesketch.faces.pairing import pair_by_table, pair_files
from facesketch.inputs.images import encode_image
from facesketch.inputs.listing import list_uploads
from facesketch.reports import data_url
from facesketch.style.pairs import Pair, look_swapped
from facesketch.web.batches import Batch, HeldUpload
from facesketch.web.wording import for_page

_THUMBNAIL = 120, 150  # pixels
_THUMBNAIL_QUALITY = 80


@dataclass(frozen=True)
class Side:
    """The photo or the sketch of a pair. `eyes` are those that the user set, as typed text."""

    upload: HeldUpload
    eyes: str | None = None

    def face(self) -> Face:
        return Choice.typed(False, self.eyes, None).only(self.upload.read())


Sides = tuple[Side, Side]


def aligned(sides: Sides) -> Pair:
    return Pair.of(sides[0].face(), sides[1].face())


def _inspected(sides: Sides) -> dict[str, Any]:
    """What the page shows of a pair. One with `problems` cannot be trained on."""
    said: dict[str, Any] = {"problems": [], "remark": "", "swapped": False}
    faces = []
    for kind, side in zip(("photo", "sketch"), sides, strict=True):
        said[kind] = {"name": side.upload.name, "upload": side.upload.id, "eyes": side.eyes}
        try:
            faces.append(side.face())
        except FacesketchError as error:
            said["problems"].append(for_page(error))
            continue
        small = cv2.resize(faces[-1].as_found(), _THUMBNAIL, interpolation=cv2.INTER_AREA)
        said[kind]["thumbnail"] = data_url(encode_image(small, ".jpg", _THUMBNAIL_QUALITY))
    if len(faces) == 2:
        pair = Pair.of(*faces)
        remark = "the photo and the sketch look swapped" if pair.swapped else pair.remark
        said |= {"swapped": pair.swapped, "remark": for_page(remark)}
    return said


class PairReview:
    """Pairs a batch's files, by name or by its table, and aligns them. Threads may share it.

    With `swapped`, what was uploaded as photos is taken as the sketches, and the reverse.
    """

    def __init__(self, batch: Batch, swapped: bool = False) -> None:
        self.swapped = swapped
        self._lock = threading.Lock()
        self._problems = [f"{name}: the file is over 100 MB" for name in batch.too_large]
        self._passed_over: list[str] = []
        roles = ("sketches", "photos") if swapped else ("photos", "sketches")
        self._photos, self._sketches = (self._taken(batch, role) for role in roles)
        photos, sketches = (
            {Path(side.upload.name): side for side in sides.values()}
            for sides in (self._photos, self._sketches)
        )
        if tables := batch.of("table"):
            pairing = pair_by_table([*photos], [*sketches], tables[0].read())
        else:
            pairing = pair_files([*photos], [*sketches])
        self._problems += map(for_page, pairing.problems)
        found = [(photos[photo], sketches[sketch]) for photo, sketch in pairing.pairs]
        inspected = Threads().map(_inspected, found, "Aligning")
        self._pairs = {pair["photo"]["upload"]: pair for pair in inspected}

    def pair(self, photo: str, sketch: str, eyes: dict[str, str]) -> None:
        """Pair two uploads, or align their pair again. `eyes` has any new ones, by upload."""
        if photo not in self._photos or sketch not in self._sketches:
            raise PairingError("a pair needs one of this batch's photos, and one of its sketches")
        with self._lock:
            own = self._pairs.get(photo)
            sketch_is_taken = sketch in self._paired()
            if (own["sketch"]["upload"] != sketch) if own else sketch_is_taken:
                raise PairingError("one of these files is in another pair; drop that pair first")
            for sides, key in ((self._photos, photo), (self._sketches, sketch)):
                sides[key] = replace(sides[key], eyes=eyes.get(key, sides[key].eyes))
            self._pairs[photo] = _inspected((self._photos[photo], self._sketches[sketch]))

    def drop(self, photo: str) -> None:
        """Its two files can be paired again, and keep their eyes."""
        with self._lock:
            self._pairs.pop(photo, None)

    def usable(self) -> list[Sides]:
        with self._lock:
            return [
                (self._photos[photo], self._sketches[pair["sketch"]["upload"]])
                for photo, pair in self._pairs.items()
                if not pair["problems"]
            ]

    def to_json(self) -> dict[str, Any]:
        with self._lock:
            pairs, paired = list(self._pairs.values()), self._paired()
        settled = tuple(f"{Path(name)}: " for name in paired.values())

        def unpaired(sides: dict[str, Side]) -> list[dict[str, str]]:
            left = (side.upload for key, side in sides.items() if key not in paired)
            return [{"name": one.name, "upload": one.id} for one in left]

        return {
            "pairs": pairs,
            "unpaired_photos": unpaired(self._photos),
            "unpaired_sketches": unpaired(self._sketches),
            "problems": [line for line in self._problems if not line.startswith(settled)],
            "passed_over": self._passed_over,
            "swapped": self.swapped,
            "look_swapped": look_swapped([one["swapped"] for one in pairs if not one["problems"]]),
        }

    def _taken(self, batch: Batch, role: str) -> dict[str, Side]:
        taken, others = list_uploads(batch.of(role))
        self._passed_over += map(for_page, others)
        held = (batch.named(role, one.name) for one in taken)
        return {one.id: Side(one) for one in held}

    def _paired(self) -> dict[str, str]:
        """The names of the files that are in a pair, by upload."""
        sides = (pair[kind] for pair in self._pairs.values() for kind in ("photo", "sketch"))
        return {side["upload"]: side["name"] for side in sides}
