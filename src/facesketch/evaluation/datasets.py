"""The published research sets, in a data folder laid out as docs/evaluation.md shows."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from facesketch.errors import DataError, FacesketchError
from facesketch.evaluation.framing import in_frame
from facesketch.execution.executor import Threads
from facesketch.faces.face import Choice
from facesketch.faces.pairing import pair_folders
from facesketch.faces.paper import as_exemplar
from facesketch.inputs.listing import list_images
from facesketch.style.pairs import Pair
from facesketch.style.style import Style

type Images = Sequence[np.ndarray] | np.ndarray

CUFS = ("cuhk", "ar", "xm2vts")  # the three parts of the CUHK Face Sketch database
SPLITS = ("train", "test")
SIZES = {"cuhk": (88, 100), "ar": (80, 43), "xm2vts": (100, 195), "cufsf": (300, 246)}  # by split
_FEWEST_PAIRS = 8  # in a split; the classifiers cannot be fitted and tested on fewer
# The mean red, green and blue of CUHK's training photos, and how far a copy's may be from that.
_CUHK_COLOUR, _CUHK_COLOUR_TOLERANCE = (145, 166, 160), 4


@dataclass(frozen=True, eq=False)
class Pairs:
    """A set's photos and their sketches, in the frame.

    name: the set's name.
    names: each face's name, which is its set and its photo's stem, as `cuhk/00`.
    photos: N×250×200×3 uint8 RGB.
    sketches: N×250×200 uint8 grey.
    realigned: for a researcher's own set, how many of the pictures we had to align.
    """

    name: str
    names: list[str]
    photos: np.ndarray
    sketches: np.ndarray
    realigned: int = 0
    # For an own set, `[to][name]` is the file that a face's "sketch" or "photo" is drawn from.
    input_files: dict[str, dict[str, Path]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)

    def pick(self, faces: Sequence[int] | np.ndarray) -> Pairs:
        """The pairs with these numbers, in that order."""
        names = [self.names[n] for n in faces]
        return replace(self, names=names, photos=self.photos[faces], sketches=self.sketches[faces])

    @classmethod
    def join(cls, parts: Sequence[Pairs]) -> Pairs:
        return cls(
            "+".join(dict.fromkeys(part.name for part in parts)),
            [name for part in parts for name in part.names],
            np.concatenate([part.photos for part in parts]),
            np.concatenate([part.sketches for part in parts]),
        )

    def sources(self, to: str) -> np.ndarray:
        """What synthesis `to` a "sketch" or a "photo" starts from."""
        return self.photos if to == "sketch" else self.sketches

    def targets(self, to: str) -> np.ndarray:
        """What that synthesis should arrive at."""
        return self.sketches if to == "sketch" else self.photos

    def style(self) -> Style:
        """The style that `train --aligned` makes of these pairs, without its search."""
        faces = zip(self.names, self.photos, self.sketches, strict=True)
        return Style.from_pairs([Pair(n, p, as_exemplar(s), None) for n, p, s in faces])


@dataclass
class Data:
    """The data folder. Only `cufs/cuhk` must be there, and any set that is there must be whole.

    cautions: what the report's reader must know about the data, such as what is missing.
    """

    folder: Path
    cautions: list[str] = field(default_factory=list)
    _loaded: dict[tuple[str, str], Pairs] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.has("cuhk"):
            raise DataError(
                "it holds neither a set's {train,test}/{photos,sketches} nor cufs/cuhk; "
                "get the CUHK pairs with: facesketch data",
                self.folder,
            )

    def place(self, name: str) -> Path:
        """The folder of a set, such as "cuhk" or "lfw"."""
        return self.folder / (f"cufs/{name}" if name in CUFS else name)

    def has(self, name: str) -> bool:
        return self.place(name).is_dir()

    def caution(self, message: str) -> None:
        if message not in self.cautions:
            self.cautions.append(message)

    def has_optional(self, name: str, consequence: str) -> bool:
        """Whether a set is there. If it is not, the report will give the `consequence`."""
        if not self.has(name):
            missing = self.place(name).relative_to(self.folder).as_posix()
            self.caution(f"{missing} is missing, so {consequence}.")
        return self.has(name)

    @cached_property
    def cufs(self) -> list[str]:
        """The parts of CUFS that are there."""
        present = [name for name in CUFS if self.has_optional(name, "its faces are left out")]
        if present == ["cuhk"]:
            self.caution("This run is on the pairs in cufs/cuhk alone.")
        return present

    def check_cuhk(self) -> None:
        """Add a caution if other faces were put under CUHK's name. It has no published checksum."""
        sizes = tuple(len(self.files("cuhk", split)) for split in SPLITS)
        colour = self.pairs("cuhk", "train").photos.mean(axis=(0, 1, 2))
        if sizes != SIZES["cuhk"] or np.abs(colour - _CUHK_COLOUR).max() > _CUHK_COLOUR_TOLERANCE:
            self.caution(
                "The pairs in cufs/cuhk are not the published set, so cuhk is only a folder's name "
                "here, and the papers' figures are not comparable. To report a set under its own "
                "name, evaluate the folder that holds its train and test folders."
            )

    def files(self, name: str, split: str) -> list[tuple[Path, Path]]:
        """Each photo with its sketch."""
        folder = self.place(name) / split
        try:
            pairing = pair_folders(folder / "photos", folder / "sketches")
        except FacesketchError as error:
            raise DataError(f"incomplete data: {error}") from error
        if pairing.problems:
            raise DataError(f"incomplete data: {first_few(pairing.problems)}")
        count, full = len(pairing.pairs), SIZES[name][SPLITS.index(split)]
        if count < _FEWEST_PAIRS:
            raise DataError(f"incomplete data: {folder} has {count} of {full} pairs")
        if count != full:
            self.caution(f"{name}/{split} has {count} pairs where the full set has {full}.")
        return pairing.pairs

    def pairs(self, name: str, split: str) -> Pairs:
        """A set in the frame. CUFS comes aligned, and CUFSF is aligned by the eyes that we find."""
        if (name, split) not in self._loaded:
            files, choice = self.files(name, split), Choice(aligned=name in CUFS)

            def read(pair: tuple[Path, Path]) -> tuple[np.ndarray, np.ndarray]:
                photo, sketch = (choice.faces(file)[0] for file in pair)
                return in_frame(photo, "photo"), in_frame(sketch, "sketch")

            photos, sketches = zip(*Threads().map(read, files, f"Reading {name}"), strict=True)
            names = [f"{name}/{photo.stem}" for photo, _ in files]
            self._loaded[name, split] = Pairs(name, names, np.array(photos), np.array(sketches))
        return self._loaded[name, split]

    def all_cufs(self, split: str) -> Pairs:
        return Pairs.join([self.pairs(name, split) for name in self.cufs])

    def published_eyes(self, split: str) -> dict[Path, np.ndarray]:
        """For each CUFSF file, its eyes as 2×2 (x, y) pixels."""
        folder = self.place("cufsf") / split
        rows = rows_of(folder / "points.csv", "file", "left_x", "left_y", "right_x", "right_y")
        return {folder / name: np.array(points, float).reshape(2, 2) for name, *points in rows}

    def hard_photos(self, prefix: str) -> list[np.ndarray]:
        """The aligned photos with turned heads ("p"), or the everyday ones ("r")."""
        files = [one for one in list_images(self.place("hard-photos")) if one.stem[:-1] == prefix]
        return [in_frame(Choice(aligned=True).only(file), "photo") for file in files]


def vectors_of(images: Images, describe: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """N×D: each image's feature vector."""
    return np.array([describe(image) for image in images])


def rows_of(path: Path, *columns: str) -> list[list[str]]:
    """These columns of each row of a CSV file."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return [[row[column] for column in columns] for row in csv.DictReader(file)]
    except (OSError, KeyError) as error:
        raise DataError(f"incomplete data: {path} with {', '.join(columns)} is missing") from error


def first_few(items: Sequence[str], shown: int = 5) -> str:
    """A list for a message, cut short with a count of the rest."""
    more = f"; and {len(items) - shown} more" if len(items) > shown else ""
    return "; ".join(items[:shown]) + more
