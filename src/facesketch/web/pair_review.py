"""Pairing and aligning an artist's uploads, which the user reviews before a style is trained."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
from pydantic import BaseModel

from facesketch.errors import FacesketchError, PairingError
from facesketch.execution.executor import Threads
from facesketch.faces.face import Choice, Face
from facesketch.faces.pairing import pair_by_table, pair_files
from facesketch.inputs.images import encode_image
from facesketch.inputs.listing import list_uploads
from facesketch.reports import data_url
from facesketch.style.pairs import Pair, look_swapped
from facesketch.web.batches import Batch, HeldUpload
from facesketch.web.wording import page_message

_THUMBNAIL = 120, 150  # pixels
_THUMBNAIL_QUALITY = 80


Point = tuple[float, float]
Eyes = tuple[Point, Point] | tuple[Point, Point, int]  # the third is a page's number


class NamedPair(BaseModel):
    """Two of a batch's files, with any eyes that the user set."""

    photo: str
    sketch: str
    photo_eyes: Eyes | None = None
    sketch_eyes: Eyes | None = None


@dataclass(frozen=True)
class Side:
    """The photo or the sketch of a pair."""

    upload: HeldUpload
    eyes: Eyes | None = None

    def face(self) -> Face:
        return Choice(eyes=self.eyes).only(self.upload.read())


Sides = tuple[Side, Side]


def sides_in(batch: Batch, pair: NamedPair) -> Sides:
    return (
        Side(batch.named("photos", pair.photo), pair.photo_eyes),
        Side(batch.named("sketches", pair.sketch), pair.sketch_eyes),
    )


def aligned(sides: Sides) -> Pair:
    return Pair.of(sides[0].face(), sides[1].face())


def _inspected(sides: Sides) -> dict[str, Any]:
    """What the page shows of a pair. One with `problems` cannot be trained on."""
    review: dict[str, Any] = {"problems": [], "remark": "", "swapped": False}
    faces = []
    for kind, side in zip(("photo", "sketch"), sides, strict=True):
        review |= {kind: side.upload.name, f"{kind}_upload": side.upload.id}
        review |= {f"{kind}_eyes": side.eyes, f"{kind}_thumbnail": None}
        try:
            faces.append(side.face())
        except FacesketchError as error:
            review["problems"].append(page_message(error))
            continue
        small = cv2.resize(faces[-1].as_found(), _THUMBNAIL, interpolation=cv2.INTER_AREA)
        review[f"{kind}_thumbnail"] = data_url(encode_image(small, ".jpg", _THUMBNAIL_QUALITY))
    if len(faces) == 2:
        pair = Pair.of(*faces)
        remark = "the photo and the sketch look swapped" if pair.swapped else pair.remark
        review |= {"swapped": pair.swapped, "remark": page_message(remark)}
    return review


class PairReview:
    """Pairs a batch's files, by name or by its table, and aligns them. Threads may share it.

    With `swapped`, what was uploaded as photos is taken as the sketches, and the reverse.
    """

    def __init__(self, batch: Batch, swapped: bool = False) -> None:
        self.swapped = swapped
        self._lock = threading.Lock()
        self._problems = batch.too_large_messages()
        self._passed_over: list[str] = []
        roles = ("sketches", "photos") if swapped else ("photos", "sketches")
        self._photos, self._sketches = (self._pictures(batch, role) for role in roles)
        photos, sketches = (
            {Path(name): side for name, side in sides.items()}
            for sides in (self._photos, self._sketches)
        )
        if tables := batch.of("table"):
            pairing = pair_by_table([*photos], [*sketches], tables[0].read())
        else:
            pairing = pair_files([*photos], [*sketches])
        self._problems += map(page_message, pairing.problems)
        found = [(photos[photo], sketches[sketch]) for photo, sketch in pairing.pairs]
        inspected = Threads().map(_inspected, found, "Aligning")
        self._pairs = {pair["photo"]: pair for pair in inspected}

    def pair(self, request: NamedPair) -> dict[str, Any]:
        """Pair two files, in place of any pairs that they were in. Eyes that were set stay."""
        if request.photo not in self._photos or request.sketch not in self._sketches:
            raise PairingError("a pair needs one of this batch's photos, and one of its sketches")
        photo, sketch = self._photos[request.photo], self._sketches[request.sketch]
        photo = replace(photo, eyes=request.photo_eyes or photo.eyes)
        sketch = replace(sketch, eyes=request.sketch_eyes or sketch.eyes)
        inspected = _inspected((photo, sketch))
        with self._lock:
            self._photos[request.photo], self._sketches[request.sketch] = photo, sketch
            self._pairs[request.photo] = inspected
            for name, other in list(self._pairs.items()):
                if other["sketch"] == request.sketch and name != request.photo:
                    del self._pairs[name]
        return inspected

    def drop(self, photo: str) -> None:
        """Its two files can be paired again."""
        with self._lock:
            self._pairs.pop(photo, None)

    def usable(self) -> list[Sides]:
        with self._lock:
            return [
                (self._photos[pair["photo"]], self._sketches[pair["sketch"]])
                for pair in self._pairs.values()
                if not pair["problems"]
            ]

    def to_json(self) -> dict[str, Any]:
        with self._lock:
            pairs = list(self._pairs.values())
        paired = (pair[kind] for pair in pairs for kind in ("photo", "sketch"))
        settled = tuple(f"{Path(name)}: " for name in paired)
        return {
            "pairs": pairs,
            "photos": list(self._photos),
            "sketches": list(self._sketches),
            "problems": [line for line in self._problems if not line.startswith(settled)],
            "passed_over": self._passed_over,
            "swapped": self.swapped,
            "look_swapped": look_swapped(
                [pair["swapped"] for pair in pairs if not pair["problems"]]
            ),
        }

    def _pictures(self, batch: Batch, role: str) -> dict[str, Side]:
        """The pictures in one role, by name."""
        taken, others = list_uploads(batch.of(role))
        self._passed_over += map(page_message, others)
        return {upload.name: Side(batch.named(role, upload.name)) for upload in taken}
