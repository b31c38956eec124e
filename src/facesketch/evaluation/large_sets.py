"""The sets that show people outside the studio, or on more than one day."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facesketch.errors import DataError
from facesketch.evaluation.datasets import SPLITS, Data, rows_of
from facesketch.inputs.listing import list_images

# AR's photos of two weeks later: neutral, smiling, angry, and three lights. 17 is the scream.
AR_LATER = (14, 15, 16, 18, 19, 20)


@dataclass(frozen=True)
class Photos:
    """A set's files, with labels for the person in each and for its sitting.

    Photos of one sitting are nearly the same shot.
    """

    files: list[Path]
    people: np.ndarray
    sittings: np.ndarray

    def firsts(self) -> np.ndarray:
        """The row of each person's first file."""
        return np.sort(np.unique(self.people, return_index=True)[1])


def by_stem(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in list_images(folder)}


def fs2k(data: Data) -> tuple[Photos, list[Path]]:
    """The test photos, and the sketch of each."""
    folder = data.place("fs2k") / "test"
    stems, people, sittings = np.array(
        rows_of(folder / "people.csv", "stem", "person", "sitting")
    ).T
    photos, sketches = (by_stem(folder / side) for side in ("photos", "sketches"))
    return Photos([photos[s] for s in stems], people, sittings), [sketches[s] for s in stems]


def lfw(data: Data) -> Photos:
    """The test photos. Each is a sitting of its own."""
    files = list_images(data.place("lfw") / "test")
    return Photos(files, np.array([file.parent.name for file in files]), np.arange(len(files)))


def fairface(data: Data) -> tuple[list[Path], np.ndarray, np.ndarray]:
    """The test photos, with the set's own labels of sex and group."""
    folder = data.place("fairface") / "test"
    names, sexes, groups = np.array(rows_of(folder / "people.csv", "file", "sex", "group")).T
    return [folder / "photos" / name for name in names], sexes, groups


@dataclass(frozen=True)
class ARPerson:
    """A person of ar-sessions, and their pair in `cufs/ar`. Without one, those two are empty."""

    name: str
    split: str
    stem: str


def ar_people(data: Data) -> list[ARPerson]:
    rows = rows_of(data.place("ar-sessions") / "people.csv", "person", "cufs_part", "cufs_stem")
    return [ARPerson(*row) for row in rows]


def ar_session_photo(photos: dict[str, Path], person: str, number: int) -> Path:
    """The file of a person's photo with one of AR's own numbers, from ar-sessions `by_stem`."""
    if (stem := f"{person}-{number:02}") not in photos:
        raise DataError(f"incomplete data: ar-sessions has no photo {stem}")
    return photos[stem]


def ar_two_weeks_later(data: Data, split: str) -> tuple[list[list[Path]], list[Path], np.ndarray]:
    """A gallery of everybody for each of `AR_LATER`, a split's sketches, and their mates' rows."""
    people, photos = ar_people(data), by_stem(data.place("ar-sessions"))
    galleries = [[ar_session_photo(photos, one.name, n) for one in people] for n in AR_LATER]
    mates = [number for number, one in enumerate(people) if one.split == split]
    sketches = by_stem(data.place("ar") / split / "sketches")
    return galleries, [sketches[people[number].stem] for number in mates], np.array(mates)


def composites(data: Data) -> tuple[list[Path], list[Path], np.ndarray]:
    """Every AR photo, the composites, and the number of each one's mate among the photos."""
    folder = data.place("composites")
    mates = rows_of(folder / "mates.csv", "file", "cufs_part", "cufs_stem")
    photos = {
        (split, photo.stem): photo for split in SPLITS for photo, _ in data.files("ar", split)
    }
    numbers = np.array([list(photos).index((part, stem)) for _, part, stem in mates])
    return list(photos.values()), [folder / name for name, *_ in mates], numbers
