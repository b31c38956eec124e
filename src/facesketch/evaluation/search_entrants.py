"""Each entrant's score matrix for one set's search."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facesketch.errors import SettingsError
from facesketch.evaluation.bench import Bench
from facesketch.evaluation.datasets import Pairs, vectors_of
from facesketch.evaluation.framing import frame_files
from facesketch.evaluation.scores import NO_FACE
from facesketch.evaluation.searcher import Searcher
from facesketch.recognition.appearance import appearance
from facesketch.recognition.matcher import Matcher


@dataclass(frozen=True)
class SearchTest:
    """A set's test files. Sketch i was drawn from photo i, and any further photos are distractors.

    names: each photo's.
    pairs, training: read the test and the training pairs, which only some entrants need.
    aligned: the files are taken as the frame.
    """

    sketches: list[Path]
    photos: list[Path]
    names: list[str]
    pairs: Callable[[], Pairs]
    training: Callable[[], Pairs]
    aligned: bool = False

    def scores_by(self, bench: Bench, matcher: Matcher) -> np.ndarray:
        searcher = Searcher(bench.executor, matcher, self.aligned)
        return searcher.sketches(self.sketches).scores(searcher.photos(self.photos))


def entrants_scores(bench: Bench, test: SearchTest) -> dict[str, np.ndarray]:
    """Sketches×photos for each entrant. All of them miss the faces that we cannot find."""
    entrants = bench.entrants
    scores = {name: test.scores_by(bench, matcher) for name, matcher in entrants.matchers.items()}
    if not (entrants.drawers or entrants.methods or entrants.scorers):
        return scores
    rows, sketches = _found_frames(test.sketches, "sketch", test.aligned)
    columns, photos = _found_frames(test.photos, "photo", test.aligned)
    training, names = test.training, [test.names[n] for n in columns]
    # A function gets copies, so that it cannot change what the other entrants are given.
    among_found = {
        name: _checked(name, score(*deepcopy((sketches, photos, training()))), rows, columns)
        for name, score in entrants.scorers.items()
    }
    # A method that only draws is matched as in the papers: its sketches stand for the photos.
    by_methods = bench.by_entered_methods(training, photos, "sketch", "average")
    for name, drawn in (entrants.drawn(training, test.pairs(), names, photos) | by_methods).items():
        among_found[name] = vectors_of(sketches, appearance) @ vectors_of(drawn, appearance).T
    for name, matrix in among_found.items():
        scores[name] = np.full((len(test.sketches), len(test.photos)), NO_FACE)
        scores[name][np.ix_(rows, columns)] = matrix
    return scores


def _found_frames(files: list[Path], kind: str, aligned: bool) -> tuple[list[int], np.ndarray]:
    """The numbers of the files that have a face, and those faces in the frame."""
    images = frame_files(files, kind, aligned).images
    return [n for n, file in enumerate(files) if file in images], np.array(list(images.values()))


def _checked(name: str, returned: object, rows: list[int], columns: list[int]) -> np.ndarray:
    try:
        matrix = np.asarray(returned, float)
    except TypeError, ValueError:
        matrix = np.empty(0)
    if matrix.shape != (len(rows), len(columns)) or not np.isfinite(matrix).all():
        raise SettingsError(
            f"{name!r} must return {len(rows)}×{len(columns)} finite scores: a row for each "
            "sketch, and a column for each photo"
        )
    return matrix
