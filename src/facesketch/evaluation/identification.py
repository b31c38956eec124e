"""Finding the person in another photo, since a mugshot is never the photo that the artist saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import stats

from facesketch.evaluation import large_sets
from facesketch.evaluation.datasets import Data
from facesketch.evaluation.large_sets import Photos
from facesketch.evaluation.report import Report, Table
from facesketch.evaluation.scores import by_person, interval, mate_ranks
from facesketch.evaluation.searcher import Embeddings, Searcher
from facesketch.recognition.matcher import Matcher

RANKS = (1, 10, 50)
GALLERY_SIZES = (100, 1000, 3000, 10_000)


@dataclass(frozen=True)
class Everyday:
    """The FS2K and LFW test sets. Their gallery is FS2K's photos, then each LFW person's first."""

    fs2k: Photos
    lfw: Photos
    fs2k_photos: Embeddings
    fs2k_sketches: Embeddings
    lfw_photos: Embeddings

    @classmethod
    def read(cls, searcher: Searcher, data: Data) -> Everyday:
        (fs2k, sketch_files), lfw = large_sets.fs2k(data), large_sets.lfw(data)
        photos, sketches = searcher.photos(fs2k.files), searcher.sketches(sketch_files)
        return cls(fs2k, lfw, photos, sketches, searcher.photos(lfw.files))

    @property
    def strangers(self) -> np.ndarray:
        """People×D: the vector of each LFW person's first photo."""
        return self.lfw_photos.vectors[self.lfw.firsts()]

    @property
    def gallery(self) -> np.ndarray:
        return np.vstack([self.fs2k_photos.vectors, self.strangers])

    def same_person(self, size: int) -> np.ndarray:
        """Sketches×`size`: which photos show each sitter, in a gallery that starts with FS2K's."""
        return _padded(self.fs2k.people[:, None] == self.fs2k.people, size)

    def other_sittings(self, size: int) -> np.ndarray:
        """As `same_person`, without the photos that are nearly the one that was drawn."""
        differ = self.fs2k.sittings[:, None] != self.fs2k.sittings
        return self.same_person(size) & _padded(differ, size)


def _padded(mask: np.ndarray, columns: int) -> np.ndarray:
    return np.pad(mask, ((0, 0), (0, columns - mask.shape[1])))


def run(searcher: Searcher, data: Data, report: Report) -> tuple[Table, Everyday | None]:
    """Add the table of every such search that the data allows. Returns it, and the large sets."""
    about = (
        "The first row is the test that counts: a mugshot is never the photo that the artist saw. "
        "Each true photo is ranked against other people's photos alone, and the results are "
        "averaged by person. They come from the raw test files, and a face that is not found is a "
        "miss. A face with several true photos is listed with the best and the worst of its ranks."
    )
    table = report.table("person", "Finding the person, in percent", about, spread="ci95")
    consequence = "the search on everyday photos is left out"
    present = [data.has_optional(name, consequence) for name in ("fs2k", "lfw")]
    everyday = Everyday.read(searcher, data) if all(present) else None
    if everyday:
        _put_everyday(table, everyday)
    if data.has_optional("ar-sessions", "the search two weeks later is left out") and data.has(
        "ar"
    ):
        galleries, sketches, mates = large_sets.ar_two_weeks_later(data, "test")
        queries = searcher.sketches(sketches).queries
        scores = np.vstack([queries @ searcher.photos(files).vectors.T for files in galleries])
        mates, names = np.tile(mates, len(galleries)), _names("ar", sketches) * len(galleries)
        put_one_mate_each(table, "ar sketch to two weeks later", scores, mates, names)
    if data.has_optional("composites", "software composites are left out") and data.has("ar"):
        photos, composites, mates = large_sets.composites(data)
        scores = searcher.sketches(composites).queries @ searcher.photos(photos).vectors.T
        names = _names("composites", composites)
        put_one_mate_each(table, "software composite to ar photo", scores, mates, names)
    if not table.cells:
        report.parts.remove(table)
    return table, everyday


def _names(set_name: str, files: Sequence[Path]) -> list[str]:
    return [f"{set_name}/{file.stem}" for file in files]


def _put_everyday(table: Table, sets: Everyday) -> None:
    scores = sets.fs2k_sketches.queries @ sets.gallery.T
    own, names = sets.same_person(scores.shape[1]), _names("fs2k", sets.fs2k.files)
    for row, mates in (
        ("fs2k sketch to another photo", sets.other_sittings(scores.shape[1])),
        ("fs2k sketch to the photo drawn", np.eye(*own.shape) == 1),
    ):
        _put_ranks(table, row, scores, own, mates, sets.fs2k.people, names)

    people, firsts = sets.lfw.people, sets.lfw.firsts()
    later = np.setdiff1d(np.arange(len(people)), firsts)
    own = people[later, None] == people[firsts]
    scores = sets.lfw_photos.queries[later] @ sets.strangers.T
    names = [f"lfw/{people[n]}/{sets.lfw.files[n].stem}" for n in later]
    _put_ranks(table, "lfw photo to another photo", scores, own, own, people[later], names)


def put_one_mate_each(
    table: Table, row: str, scores: np.ndarray, mates: np.ndarray, names: Sequence[str]
) -> None:
    """`mates` has the column of each query's one true photo, and `names` each query's name."""
    mask = mates[:, None] == np.arange(scores.shape[1])
    _put_ranks(table, row, scores, mask, mask, mates, names)


def _put_ranks(
    table: Table,
    row: str,
    scores: np.ndarray,
    own: np.ndarray,
    mates: np.ndarray,
    people: np.ndarray,
    names: Sequence[str],
) -> None:
    """The first three arrays are as for `mate_ranks`. `people` and `names` label each query."""
    ranks, queries = mate_ranks(scores, own, mates), mates.nonzero()[0]
    table.put_row(row, {"people": len(np.unique(people[queries])), "among": scores.shape[1]})
    for top in RANKS:
        found = 100 * by_person(ranks <= top, people[queries])
        table.put(row, f"rank {top}", found.mean(), spread=interval(found))
    faces = np.array(names)[queries]
    for face in np.unique(faces).tolist():
        its = ranks[faces == face]
        table.put_faces(row, [face], {"best rank": [its.min()], "worst rank": [its.max()]})


def growth(report: Report, sets: Everyday, everyone: np.ndarray) -> None:
    """Add the rates in galleries of each size, drawn from `everyone`.

    `everyone` is G×D, and starts with `sets.gallery`.
    """
    about = (
        "FS2K sketch to another photo: expected values over random galleries of real test faces."
    )
    table = report.table("growth", "Found as the gallery grows, in percent", about)
    own, mates = sets.same_person(len(everyone)), sets.other_sittings(len(everyone))
    ahead = mate_ranks(sets.fs2k_sketches.queries @ everyone.T, own, mates) - 1
    queries = mates.nonzero()[0]
    strangers, people = (~own).sum(axis=1)[queries], sets.fs2k.people[queries]
    for top in RANKS:
        for size in (size for size in GALLERY_SIZES if size <= strangers.min()):
            # The probability that such a gallery has fewer than `top` of the strangers ahead.
            within = stats.hypergeom.cdf(top - 1, strangers, ahead, size - 1)
            table.put(f"rank {top}", size, 100 * by_person(within, people).mean())


def second_photos(report: Report, matcher: Matcher, sets: Everyday) -> None:
    """Add how often the matcher's two thresholds call two photos different people, or one."""
    about = "Pairs of LFW photos, by what enrolment and erasure make of their faces."
    title = "Whether two photos show one person, in percent"
    table = report.table("second_photos", title, about, digits=2)
    found = sets.lfw_photos.found
    people, vectors = sets.lfw.people[found], sets.lfw_photos.vectors[found]
    scores, same = matcher.as_query(vectors, False) @ vectors.T, people[:, None] == people
    each_pair_once = np.triu(np.ones_like(same), 1)
    for row, pairs in (("one person", same), ("two people", ~same)):
        chosen = scores[pairs & each_pair_once]
        table.put(row, "pairs", len(chosen))
        table.put(row, "contradict", 100 * np.mean(chosen < matcher.different_face_score))
        table.put(row, "look the same", 100 * np.mean(chosen >= matcher.same_face_score))
