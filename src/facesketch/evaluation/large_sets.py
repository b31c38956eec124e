"""The sets that show people outside the studio, or on more than one day."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facesketch.evaluation.datasets import Data, rows_of
from facesketch.inputs.listing import list_images

# AR's photos of two weeks later: neutral, smiling, angry, and three lights. 17 is the scream.
AR_LATER = (14, 15, 16, 18, 19, 20)


@dataclass(frozen=True)
class Listed:
    """Files, each with its person, and its sitting: photos of one sitting are nearly one shot."""

    files: list[Path]
    people: np.ndarray
    sittings: np.ndarray

    def firsts(self) -> np.ndarray:
        """The row of each person's first file."""
        return np.sort(np.unique(self.people, return_index=True)[1])


def by_stem(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in list_images(folder)}


def fs2k(data: Data) -> tuple[Listed, list[Path]]:
    """The test photos, and the sketch of each."""
    folder = data.place("fs2k") / "test"
    stems, people, sittings = np.array(
        rows_of(folder / "people.csv", "stem", "person", "sitting")
    ).T
    photos, sketches = (by_stem(folder / side) for side in ("photos", "sketches"))
    return Listed([photos[s] for s in stems], people, sittings), [sketches[s] for s in stems]


def lfw(data: Data) -> Listed:
    files = list_images(data.place("lfw") / "test")
    return Listed(files, np.array([file.parent.name for file in files]), np.arange(len(files)))


def fairface(data: Data) -> tuple[list[Path], np.ndarray, np.ndarray]:
    """The test photos, with the set's own labels of sex and group."""
    folder = data.place("fairface") / "test"
    names, sexes, groups = np.array(rows_of(folder / "people.csv", "file", "sex", "group")).T
    return [folder / "photos" / name for name in names], sexes, groups


def ar_sessions(data: Data) -> tuple[dict[int, list[Path]], list[Path], np.ndarray]:
    """Everybody's photo for each of `AR_LATER`, the test people's sketches, and whose they are."""
    folder, sketches = data.place("ar-sessions"), by_stem(data.place("ar") / "test/sketches")
    people = rows_of(folder / "people.csv", "person", "cufs_part", "cufs_stem")
    files = by_stem(folder)
    photos = {n: [files[f"{person}-{n}"] for person, *_ in people] for n in AR_LATER}
    tested = [number for number, (_, part, _) in enumerate(people) if part == "test"]
    return photos, [sketches[people[number][2]] for number in tested], np.array(tested)


def composites(data: Data) -> tuple[list[Path], list[Path], np.ndarray]:
    """Every AR photo, the composites, and each one's photo."""
    folder = data.place("composites")
    mates = rows_of(folder / "mates.csv", "file", "cufs_part", "cufs_stem")
    photos = {
        (split, photo.stem): photo
        for split in ("train", "test")
        for photo, _ in data.files("ar", split)
    }
    numbers = np.array([list(photos).index((part, stem)) for _, part, stem in mates])
    return list(photos.values()), [folder / name for name, *_ in mates], numbers
