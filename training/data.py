"""The faces that shipped weights may learn from: `train` folders only."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facesketch.faces.frame import EYES

SETS = ("cufs/cuhk", "cufs/ar", "cufs/xm2vts", "cufsf")
# Each seems to show a person who is also in a test folder.
LEFT_OUT = {("cufs/cuhk", "36"), ("cufsf", "00700")}


@dataclass(frozen=True)
class Marked:
    """A picture's file, with the published 2×2 eyes and, for some sketches, the mouth's (x, y)."""

    path: Path
    eyes: np.ndarray
    mouth: np.ndarray | None = None


@dataclass(frozen=True)
class TrainingPair:
    source: str
    photo: Marked
    sketch: Marked
    validation: bool


def training_pairs(data: Path) -> list[TrainingPair]:
    """Every usable pair, with each set's every tenth marked for validation."""
    published = {}
    with (data / "cufsf/train/points.csv").open() as file:
        for name, *values in list(csv.reader(file))[1:]:
            points = np.array([float(value) for value in values if value]).reshape(-1, 2)
            path = data / "cufsf/train" / name
            published[path] = Marked(path, points[:2], points[2] if len(points) > 2 else None)
    pairs = []
    for source in SETS:
        folder = data / source / "train"
        sketches = {path.stem: path for path in (folder / "sketches").iterdir()}
        for index, photo in enumerate(sorted((folder / "photos").iterdir())):
            if (source, photo.stem) not in LEFT_OUT:
                both = (published.get(p, Marked(p, EYES)) for p in (photo, sketches[photo.stem]))
                pairs.append(TrainingPair(source, *both, validation=index % 10 == 5))
    return pairs


def london_faces(data: Path) -> dict[str, tuple[Path, np.ndarray]]:
    """Each person's neutral photo and its 189 points."""
    folder = data / "london/train"
    return {
        path.stem: (path, np.loadtxt(folder / f"points/{path.stem}.csv", delimiter=",", skiprows=1))
        for path in sorted((folder / "neutral").iterdir())
    }
