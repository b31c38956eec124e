"""Wang and Tang's Table 3: finding AR's people under other light, expressions and occlusions.

A sketch is turned into a pseudo-photo, which is sought among photos of one condition. The neutral
photo is sought in the same way, for comparison.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facesketch.errors import DataError, NoFaceError
from facesketch.evaluation import conditions
from facesketch.evaluation.bench import Bench
from facesketch.evaluation.datasets import SPLITS, Data, Images, Pairs, vectors_of
from facesketch.evaluation.framing import in_frame
from facesketch.evaluation.grey_levels import standardised_pixels
from facesketch.evaluation.large_sets import ar_people, ar_session_photo, by_stem
from facesketch.evaluation.report import Report, Table
from facesketch.evaluation.scores import distance_scores, rank_one, ranks
from facesketch.faces.face import Choice, Face
from facesketch.faces.frame import EYES, Transform
from facesketch.inputs.images import read_image, to_grey
from facesketch.inputs.listing import list_images
from facesketch.recognition.appearance import appearance, pixels
from facesketch.recognition.classifiers import RandomSamplingLDA
from facesketch.recognition.matchers import builtin_matcher
from facesketch.synthesis.mrf import MRF

# The first session's photos by AR's own numbers, as in m-001-05.bmp. The neutral photo is 1.
AR_PHOTOS = {"Lighting": (5, 6, 7), "Expression": (2, 3, 4), "Occlusion": (8, 11)}
PUBLISHED = {
    "Euclidean, sketch query": (48.9, 64.4, 37.8),
    "Euclidean, photo query": (51.1, 66.7, 42.2),
    "RS-LDA, sketch query": (77.8, 75.6, 62.2),
    "RS-LDA, photo query": (82.2, 78.9, 67.8),
}
_TRAINING_SHARE = 78 / 123  # the paper's split of AR's people
_SMALL_SIZE = 43, 60  # the width and height of the photos in ar-sessions
_FRAME_TO_SMALL = Transform.fit(EYES, np.array([[11.0, 22], [31, 22]]))
_AROUND_SMALL = 128  # the grey level of the frame outside such a photo
_SAME_PHOTO_SCORE = 0.6  # above this, the built-in matcher has found a CUFS photo in AR's own set
_FEWEST_PEOPLE = 8  # in a split


@dataclass(frozen=True)
class People:
    """Some people's neutral pairs, and their other photos in the frame.

    `galleries[condition]` has a list of N photos for each of that condition's variations.
    """

    pairs: Pairs
    galleries: Mapping[str, list[Images]]


def run(bench: Bench, data: Data, report: Report) -> None:
    title = "Table 3: rank 1 on AR's variations, in percent"
    if data.has("ar") and data.has("ar-variations"):
        train, test = (_full_size(data.place("ar-variations"), data.pairs("ar", s)) for s in SPLITS)
        about = (
            f"AR's own photos, of {len(train.pairs)} training and {len(test.pairs)} test people."
        )
        _measure(bench, table := report.table("table3", title, about), train, test)
        _add_published(table)
        return
    if data.has_optional("ar-sessions", "Table 3 has no real photos") and data.has("ar"):
        train, test = _small(data)
        about = (
            f"Real photos of {len(train.pairs)} training and {len(test.pairs)} test people, split "
            "as the paper's 78 to 45. The photos are small: 43×60 grey pixels, cropped to the "
            "face, and the queries are reduced to the same crop. So the figures are only roughly "
            "comparable with the paper's. Its table says Euclidean distance and its text says "
            "correlation, so both are here."
        )
        _measure(bench, table := report.table("table3", title, about), train, test, _as_small)
        _add_published(table)
        shown = {
            "Sketch": test.pairs.sketches,
            "Photo as a query": [*map(_as_small, test.pairs.photos)],
            **{condition: galleries[0] for condition, galleries in test.galleries.items()},
        }
        report.pictures("Table 3's small photos", shown, count=2)

    name = "ar" if data.has("ar") else "cuhk"
    about = (
        f"Not comparable with the paper: sunglasses and a scarf are painted on the very {name} "
        "photos that the sketches were drawn from."
    )
    table = report.table("table3_stand_in", "Stand-ins for Table 3's occlusion column", about)
    train, test = (_with_painted_occlusions(data.pairs(name, split)) for split in SPLITS)
    _measure(bench, table, train, test)


def _measure(
    bench: Bench,
    table: Table,
    train: People,
    test: People,
    like_the_galleries: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> None:
    """Put the rank 1 of each way of matching, averaged over each condition's variations."""

    def queries_of(people: People) -> dict[str, Images]:
        pseudo_photos = bench.synthesize(
            train.pairs, people.pairs.sketches, "photo", MRF(), "cut", leave_one_out=people is train
        )
        both: dict[str, Images] = {"photo": people.pairs.photos, "sketch": pseudo_photos}
        return {kind: [*map(like_the_galleries, images)] for kind, images in both.items()}

    views = [*queries_of(train).values(), *(g for some in train.galleries.values() for g in some)]
    samples = np.vstack([vectors_of(images, appearance) for images in views])
    lda = RandomSamplingLDA().fit(samples, np.tile(np.arange(len(train.pairs)), len(views)))
    embedders = {
        "Euclidean": lambda images: vectors_of(images, pixels),
        "Correlation": lambda images: vectors_of(images, standardised_pixels),
        "RS-LDA": lambda images: lda.embed(vectors_of(images, appearance)),
    }
    queries = queries_of(test)
    for name, embed in embedders.items():
        for kind in ("sketch", "photo"):
            row, vectors = f"{name}, {kind} query", embed(queries[kind])
            for condition, galleries in test.galleries.items():
                scores = [distance_scores(vectors, embed(gallery)) for gallery in galleries]
                table.put(row, condition, float(np.mean([*map(rank_one, scores)])))
                for number, one in enumerate(scores, 1):
                    label = f"{row}, {condition} {number}"
                    table.put_faces(label, test.pairs.names, {"rank": ranks(one)})


def _add_published(table: Table) -> None:
    for row, published in PUBLISHED.items():
        for column, theirs in zip(AR_PHOTOS, published, strict=True):
            if cell := table.cells.get((row, column)):
                table.cells[row, column] = replace(cell, published=theirs)


def _with_painted_occlusions(pairs: Pairs) -> People:
    changes = conditions.sunglasses, conditions.scarf
    return People(pairs, {"Simulated occlusion": [[*map(one, pairs.photos)] for one in changes]})


def _small(data: Data) -> tuple[People, People]:
    """The training and test people among those whom ar-sessions ties to a CUFS sketch."""
    photos = by_stem(data.place("ar-sessions"))
    # CUFS's training people come first, so that the split departs from CUFS's as little as it can.
    tied = [one for split in SPLITS for one in ar_people(data) if one.split == split]
    size = round(len(tied) * _TRAINING_SHARE)
    if len(tied) - size < 2:
        raise DataError("it ties too few people to cufs/ar", data.place("ar-sessions"))
    everyone = Pairs.join([data.pairs("ar", split) for split in SPLITS])
    keys = [(split, name) for split in SPLITS for name in data.pairs("ar", split).names]
    if absent := [one.name for one in tied if (one.split, f"ar/{one.stem}") not in keys]:
        raise DataError(f"incomplete data: cufs/ar has no pair for ar-sessions' {absent[0]}")

    def photo(person: str, number: int) -> np.ndarray:
        return _small_in_frame(to_grey(read_image(ar_session_photo(photos, person, number))))

    def people_of(some: slice) -> People:
        pairs = everyone.pick([keys.index((one.split, f"ar/{one.stem}")) for one in tied[some]])
        names = [one.name for one in tied[some]]
        galleries: dict[str, list[Images]] = {
            condition: [[photo(name, number) for name in names] for number in AR_PHOTOS[condition]]
            for condition in ("Lighting", "Expression")
        }
        return People(replace(pairs, names=[f"ar-sessions/{name}" for name in names]), galleries)

    return people_of(slice(size)), people_of(slice(size, None))


def _as_small(photo: np.ndarray) -> np.ndarray:
    """A photo in the frame, with only the crop and the detail that ar-sessions has."""
    return _small_in_frame(_FRAME_TO_SMALL.warp(to_grey(photo), _SMALL_SIZE))


def _small_in_frame(small: np.ndarray) -> np.ndarray:
    return _FRAME_TO_SMALL.inverse.warp(small, fill=_AROUND_SMALL)


def _full_size(folder: Path, pairs: Pairs) -> People:
    """Those of `pairs` who have all their photos in `folder`, under AR's own file names.

    CUFS does not keep those names, so each pair's person is found by their neutral photo.
    """
    files = {}
    for file in list_images(folder):
        if match := re.fullmatch(r"([mw]-\d+)-(\d+)", file.stem.lower()):
            files[match[1], int(match[2])] = file
    numbers = [1, *(number for some in AR_PHOTOS.values() for number in some)]
    people = sorted({person for person, _ in files if all((person, n) in files for n in numbers)})
    neutral = [Choice().faces(files[person, 1])[0] for person in people]
    embed = builtin_matcher().embed
    ours = np.array([embed(Face(photo), False) for photo in pairs.photos])
    theirs = np.array([embed(face, False) for face in neutral]).reshape(-1, ours.shape[1])
    scores = ours @ theirs.T
    kept = np.flatnonzero(scores.max(axis=1, initial=0) > _SAME_PHOTO_SCORE)
    if len(kept) < _FEWEST_PEOPLE:
        cause = f"only {len(kept)} of cufs/ar's people have all the photos {numbers}"
        raise DataError(f"{cause}, named as in m-001-05.bmp", folder)

    def photo(person: int, number: int) -> np.ndarray:
        file = files[people[person], number]
        try:
            return in_frame(Choice().faces(file)[0], "photo")
        except NoFaceError:
            # Within a session the head barely moves.
            return in_frame(Choice(eyes=neutral[person].eyes).only(file), "photo")

    matched = scores.argmax(axis=1)[kept]
    galleries: dict[str, list[Images]] = {
        condition: [[photo(person, number) for person in matched] for number in some]
        for condition, some in AR_PHOTOS.items()
    }
    return People(pairs.pick(kept), galleries)
