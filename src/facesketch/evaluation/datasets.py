"""The research sets, in a folder laid out as docs/evaluation.md shows."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from facesketch.errors import DataError, FacesketchError
from facesketch.execution.executor import Threads
from facesketch.faces.face import Choice
from facesketch.faces.pairing import pair_folders
from facesketch.faces.paper import as_exemplar
from facesketch.inputs.images import to_rgb
from facesketch.inputs.listing import list_images
from facesketch.style.pairs import Pair
from facesketch.style.style import Style

CUFS = ("cuhk", "ar", "xm2vts")
SIZES = {"cuhk": (88, 100), "ar": (80, 43), "xm2vts": (100, 195), "cufsf": (300, 246)}
SPLITS = ("train", "test")


@dataclass(frozen=True, eq=False)
class Pairs:
    """Aligned pairs. A face's name is its set and its photo's stem, as `cuhk/00`."""

    name: str
    names: list[str]
    photos: np.ndarray  # N×250×200×3
    sketches: np.ndarray  # N×250×200

    def __len__(self) -> int:
        return len(self.names)

    def pick(self, faces: Sequence[int] | np.ndarray) -> "Pairs":
        return Pairs(
            self.name, [self.names[n] for n in faces], self.photos[faces], self.sketches[faces]
        )

    @classmethod
    def join(cls, parts: Sequence["Pairs"]) -> "Pairs":
        return cls(
            "+".join(dict.fromkeys(part.name for part in parts)),
            [name for part in parts for name in part.names],
            np.concatenate([part.photos for part in parts]),
            np.concatenate([part.sketches for part in parts]),
        )

    def sources(self, to: str) -> np.ndarray:
        return self.photos if to == "sketch" else self.sketches

    def targets(self, to: str) -> np.ndarray:
        return self.sketches if to == "sketch" else self.photos

    def style(self) -> Style:
        """As `train --aligned` makes it."""
        faces = zip(self.names, self.photos, self.sketches, strict=True)
        return Style.from_pairs([Pair(n, p, as_exemplar(s), None) for n, p, s in faces])


@dataclass(frozen=True)
class Sitter:
    """One person of the London Set."""

    neutral: Path
    smiling: Path


@dataclass
class Data:
    folder: Path
    notes: list[str] = field(default_factory=list)  # what is missing
    _loaded: dict[tuple[str, str], Pairs] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.has("cuhk"):
            raise DataError(f"{self.place('cuhk')} is missing; get it with: facesketch data")

    def place(self, name: str) -> Path:
        return self.folder / (f"cufs/{name}" if name in CUFS else name)

    def has(self, name: str) -> bool:
        return self.place(name).is_dir()

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def wants(self, name: str, consequence: str) -> bool:
        """Whether an optional part is there. If not, the report says what goes without."""
        if not self.has(name):
            self.note(f"{self.place(name).relative_to(self.folder)} is missing, so {consequence}.")
        return self.has(name)

    @cached_property
    def cufs(self) -> list[str]:
        present = [name for name in CUFS if self.wants(name, "its faces are left out")]
        if present == ["cuhk"]:
            self.note("This run is on the CUHK pairs alone.")
        return present

    def files(self, name: str, split: str) -> list[tuple[Path, Path]]:
        folder = self.place(name) / split
        try:
            pairing = pair_folders(folder / "photos", folder / "sketches")
        except FacesketchError as error:
            raise DataError(f"incomplete data: {error}") from error
        if problems := pairing.problems:
            more = f"; and {len(problems) - 5} more" if len(problems) > 5 else ""
            raise DataError(f"incomplete data: {'; '.join(problems[:5])}{more}")
        if len(pairing.pairs) != (usual := SIZES[name][SPLITS.index(split)]):
            self.note(
                f"{name}/{split} has {len(pairing.pairs)} pairs where the full set has {usual}."
            )
        if len(pairing.pairs) < 8:
            raise DataError(f"incomplete data: {folder} has {len(pairing.pairs)} of {usual} pairs")
        return pairing.pairs

    def pairs(self, name: str, split: str) -> Pairs:
        """CUFS comes aligned. CUFSF is aligned by our landmark model."""
        if (name, split) not in self._loaded:
            files, choice = self.files(name, split), Choice(aligned=name in CUFS)

            def read(two: tuple[Path, Path]) -> tuple[np.ndarray, np.ndarray]:
                photo, sketch = (choice.faces(file)[0] for file in two)
                return to_rgb(photo.as_photo()), sketch.as_sketch()

            photos, sketches = zip(*Threads().map(read, files, f"Reading {name}"), strict=True)
            names = [f"{name}/{photo.stem}" for photo, _ in files]
            self._loaded[name, split] = Pairs(name, names, np.array(photos), np.array(sketches))
        return self._loaded[name, split]

    def all_cufs(self, split: str) -> Pairs:
        return Pairs.join([self.pairs(name, split) for name in self.cufs])

    def published_eyes(self, split: str) -> dict[Path, np.ndarray]:
        folder = self.place("cufsf") / split
        rows = rows_of(folder / "points.csv", "file", "left_x", "left_y", "right_x", "right_y")
        return {folder / name: np.array(points, float).reshape(2, 2) for name, *points in rows}

    def london(self, split: str) -> list[Sitter]:
        folder = self.place("london") / split
        return [
            Sitter(folder / f"neutral/{name}.jpg", folder / f"smiling/{name}.jpg")
            for (name,) in rows_of(folder / "people.csv", "face_id")
        ]

    def hard_photos(self, prefix: str) -> list[np.ndarray]:
        files = [
            file for file in list_images(self.place("hard-photos")) if file.stem[:-1] == prefix
        ]
        return [to_rgb(Choice(aligned=True).only(file).as_photo()) for file in files]


def rows_of(path: Path, *columns: str) -> list[list[str]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return [[row[column] for column in columns] for row in csv.DictReader(file)]
    except (OSError, KeyError) as error:
        raise DataError(f"incomplete data: {path} with {', '.join(columns)} is missing") from error
