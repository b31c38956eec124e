"""A researcher's own set: any folder of `{train,test}/{photos,sketches}`."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from facesketch.errors import DataError, PairingError
from facesketch.evaluation.cache import digest
from facesketch.evaluation.datasets import SPLITS, Pairs, first_few
from facesketch.evaluation.framing import frame_files
from facesketch.faces.face import Face
from facesketch.faces.pairing import pair_folders
from facesketch.files import printable
from facesketch.inputs.listing import list_images

_FEWEST_PAIRS = 2  # in a split; one face has no confidence interval, and nobody to be mistaken for
_CHECKED_FOR_A_SWAP = 9  # pairs


@dataclass
class OwnSet:
    """Unlike the published sets, it may be unaligned or incomplete. What is unusable is listed.

    aligned: take every picture as the frame, and seek no face.
    cautions: what the report's reader must know about the data.
    skipped: each unusable file, with the reason.
    """

    folder: Path
    aligned: bool = False
    cautions: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    _loaded: dict[str, Pairs] = field(default_factory=dict)

    @staticmethod
    def is_at(folder: Path) -> bool:
        return any((folder / split).is_dir() for split in SPLITS)

    @property
    def name(self) -> str:
        """The folder's name as the user gave it, even if that is a link."""
        return printable(Path(os.path.abspath(self.folder)).name)  # noqa: PTH100

    def face_name(self, photo: Path) -> str:
        """The set's name and the photo's path below `photos`, as `mine/007`."""
        below = Path(*photo.relative_to(self.folder).parts[2:])
        return f"{self.name}/{below.with_suffix('').as_posix()}"

    def files(self, split: str) -> list[tuple[Path, Path]]:
        """Each photo with its sketch."""
        try:
            pairing = pair_folders(self.folder / split / "photos", self.folder / split / "sketches")
        except PairingError as error:
            raise DataError(f"incomplete data: {error}") from error
        self._skip(pairing.problems)
        self._check_enough(split, len(pairing.pairs), pairing.problems)
        return pairing.pairs

    def distractors(self) -> list[Path]:
        """The usable test photos that have no sketch. They enlarge a search's gallery."""
        paired = {photo for photo, _ in self.files("test")}
        files = [file for file in list_images(self.folder / "test/photos") if file not in paired]
        framed = frame_files(files, "photo", self.aligned)
        self._skip([f"{file}: {why}" for file, why in framed.failures.items()])
        return list(framed.images)

    def pairs(self, split: str) -> Pairs:
        """The pairs of which both pictures could be brought into the frame."""
        if split not in self._loaded:
            self._loaded[split] = self._read(split)
            self._check_not_swapped(self._loaded[split])
            if len(self._loaded) == len(SPLITS):
                self._note_shared_photos(self._loaded["train"], self._loaded["test"])
        return self._loaded[split]

    def training(self) -> Pairs:
        """The training pairs, or none if there is no such folder, since a search may need none."""
        return (
            self.pairs("train") if (self.folder / "train").is_dir() else self.pairs("test").pick([])
        )

    def _read(self, split: str) -> Pairs:
        files = self.files(split)
        photos = frame_files([photo for photo, _ in files], "photo", self.aligned)
        sketches = frame_files([sketch for _, sketch in files], "sketch", self.aligned)
        failures = [f"{file}: {why}" for file, why in (photos.failures | sketches.failures).items()]
        self._skip(failures)
        usable = [(p, s) for p, s in files if p in photos.images and s in sketches.images]
        self._check_enough(split, len(usable), failures)
        input_files = {
            "sketch": {self.face_name(p): p for p in list_images(self.folder / split / "photos")},
            "photo": {self.face_name(photo): sketch for photo, sketch in usable},
        }
        return Pairs(
            self.name,
            [self.face_name(photo) for photo, _ in usable],
            np.array([photos.images[photo] for photo, _ in usable]),
            np.array([sketches.images[sketch] for _, sketch in usable]),
            realigned=photos.realigned + sketches.realigned,
            input_files=input_files,
        )

    def _skip(self, problems: list[str]) -> None:
        # A report is passed on, so it names files from the set's folder down.
        for problem in problems:
            for split in SPLITS:
                problem = problem.replace(str(self.folder / split), split)
            self.skipped.append(printable(problem))
        self.skipped = list(dict.fromkeys(self.skipped))

    def _check_enough(self, split: str, count: int, problems: list[str]) -> None:
        if count < _FEWEST_PAIRS:
            reasons = f" ({first_few(problems)})" if problems else ""
            cause = f"it needs {_FEWEST_PAIRS} or more usable pairs, and has {count}{reasons}"
            raise DataError(cause, self.folder / split)

    def _check_not_swapped(self, pairs: Pairs) -> None:
        some = zip(pairs.photos[:_CHECKED_FOR_A_SWAP], pairs.sketches, strict=False)
        swapped = [Face(photo).is_sketch and not Face(sketch).is_sketch for photo, sketch in some]
        caution = "The photos look like sketches, and the reverse. Are the folders swapped?"
        if np.mean(swapped) > 0.5 and caution not in self.cautions:
            self.cautions.append(caution)

    def _note_shared_photos(self, train: Pairs, test: Pairs) -> None:
        known = set(map(digest, train.photos))
        photos = zip(test.names, test.photos, strict=True)
        if shared := [name for name, photo in photos if digest(photo) in known]:
            self.cautions.append(
                f"Test photos that are in train too flatter the scores: {first_few(shared)}."
            )
