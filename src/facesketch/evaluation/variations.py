"""Wang and Tang's Table 3: galleries with other light, expressions and occlusions."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facesketch.errors import DataError, NoFaceError
from facesketch.evaluation import conditions
from facesketch.evaluation.bench import Bench, Images
from facesketch.evaluation.datasets import SPLITS, Pairs
from facesketch.evaluation.report import Report, Table
from facesketch.evaluation.scores import distance_scores, rank_one
from facesketch.faces.face import Choice, Face, align
from facesketch.inputs.images import to_rgb
from facesketch.inputs.listing import list_images
from facesketch.portrait.guided import Guided
from facesketch.recognition.appearance import appearance, pixels
from facesketch.recognition.classifiers import RandomSamplingLDA
from facesketch.recognition.matchers import builtin_matcher
from facesketch.style.style import Style
from facesketch.synthesis.mrf import MRF

# The first session's photo numbers in AR's own naming, as in m-001-05.bmp.
AR_PHOTOS = {"Lighting": (5, 6, 7), "Expression": (2, 3, 4), "Occlusion": (8, 11)}
PUBLISHED = {
    "Euclidean, sketch query": (48.9, 64.4, 37.8),
    "Euclidean, photo query": (51.1, 66.7, 42.2),
    "RS-LDA, sketch query": (77.8, 75.6, 62.2),
    "RS-LDA, photo query": (82.2, 78.9, 67.8),
}
SIMULATED = {
    "Simulated light": (conditions.lit_from_left, conditions.lit_from_right, conditions.bright),
    "Simulated occlusion": (conditions.sunglasses, conditions.scarf),
}


@dataclass(frozen=True)
class Varied:
    """Pairs, and for each condition some further photos of every one of their people."""

    pairs: Pairs
    photos: dict[str, list[Images]]


def table_3(bench: Bench, report: Report) -> None:
    data = bench.data
    if data.has("ar") and data.wants("ar-variations", "Table 3 itself cannot be run"):
        table = report.table("table3", "Table 3: rank 1 on AR's variations, in percent")
        _run(
            bench,
            table,
            *(_from_ar(data.place("ar-variations"), data.pairs("ar", s)) for s in SPLITS),
        )
        for row, published in PUBLISHED.items():
            for column, theirs in zip(AR_PHOTOS, published, strict=True):
                table.cells[row, column] = replace(table.cells[row, column], published=theirs)

    name = "ar" if data.has("ar") else "cuhk"
    table = report.table(
        "table3_stand_in",
        "Table 3's protocol on stand-ins: rank 1, in percent",
        f"Not comparable with the paper. Light and occlusion are painted on the {name} photos that "
        "the sketches were drawn from. The smiles are real, but their sketches are model-drawn.",
    )
    _run(bench, table, *(_simulated(data.pairs(name, split)) for split in SPLITS))
    if data.wants("london", "no real expressions are tested"):
        _run(bench, table, *(_smiling(bench, split) for split in SPLITS))


def _run(bench: Bench, table: Table, train: Varied, test: Varied) -> None:
    known = train.pairs
    pseudo = bench.synthesize(known, known.sketches, "photo", MRF(), leave_out=True)
    groups = [known.photos, pseudo, *(one for some in train.photos.values() for one in some)]
    samples = [appearance(image) for group in groups for image in group]
    fitted = RandomSamplingLDA().fit(np.array(samples), np.tile(np.arange(len(known)), len(groups)))
    queries = {
        "sketch": bench.synthesize(known, test.pairs.sketches, "photo", MRF()),
        "photo": test.pairs.photos,
    }
    matchers = {
        "Euclidean": lambda images: np.array([*map(pixels, images)]),
        "RS-LDA": lambda images: fitted.embed(np.array([*map(appearance, images)])),
    }
    for name, embed in matchers.items():
        for kind, images in queries.items():
            for condition, galleries in test.photos.items():
                found = [rank_one(distance_scores(embed(images), embed(one))) for one in galleries]
                table.put(f"{name}, {kind} query", condition, float(np.mean(found)))


def _simulated(pairs: Pairs) -> Varied:
    photos: dict[str, list[Images]] = {
        name: [[*map(change, pairs.photos)] for change in changes]
        for name, changes in SIMULATED.items()
    }
    return Varied(pairs, photos)


def _smiling(bench: Bench, split: str) -> Varied:
    sitters = bench.data.london(split)
    neutral = np.array([align(one.neutral).as_photo() for one in sitters])
    sketches = np.array(bench.synthesize(Style.builtin(), neutral, "sketch", Guided()))
    pairs = Pairs("london", [one.neutral.stem for one in sitters], neutral, sketches)
    return Varied(pairs, {"London smiles": [[align(one.smiling).as_photo() for one in sitters]]})


def _from_ar(folder: Path, pairs: Pairs) -> Varied:
    """CUFS does not keep AR's names, so each pair's person is found by their neutral photo."""
    files = {}
    for file in list_images(folder):
        if match := re.fullmatch(r"([mw]-\d+)-(\d+)", file.stem.lower()):
            files[match[1], int(match[2])] = file
    numbers = [1, *(number for some in AR_PHOTOS.values() for number in some)]
    people = sorted({person for person, _ in files if all((person, n) in files for n in numbers)})
    neutral = [Choice().faces(files[person, 1])[0] for person in people]
    embed = builtin_matcher().embed
    theirs = np.array([embed(face, False) for face in neutral]).reshape(
        len(people), -1 if people else 0
    )
    ours = np.array([embed(Face(photo), False) for photo in pairs.photos])
    scores = ours @ theirs.T if people else np.zeros((len(pairs), 1))
    kept = np.flatnonzero(scores.max(axis=1) > 0.6)
    if len(kept) < 8:
        raise DataError(
            f"only {len(kept)} of cufs/ar's people have all the photos {numbers}, "
            "named as in m-001-05.bmp",
            folder,
        )

    def framed(person: int, number: int) -> np.ndarray:
        file = files[people[person], number]
        try:
            return to_rgb(Choice().faces(file)[0].as_photo())
        except NoFaceError:
            # Within a session the head barely moves.
            return to_rgb(Choice(eyes=neutral[person].eyes).only(file).as_photo())

    who = scores.argmax(axis=1)[kept]
    photos: dict[str, list[Images]] = {
        name: [[framed(person, number) for person in who] for number in some]
        for name, some in AR_PHOTOS.items()
    }
    return Varied(pairs.pick(kept), photos)
