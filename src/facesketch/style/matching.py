"""Fitting the built-in matcher to a user's own pairs."""

import logging
from collections.abc import Callable

import numpy as np

from facesketch.errors import PairingError
from facesketch.execution.executor import Threads
from facesketch.faces.face import Face
from facesketch.faces.pairing import pair_folders
from facesketch.files import PathLike
from facesketch.inputs.listing import PassedOver, passed_over_summary
from facesketch.recognition.fused_matcher import FusedMatcher
from facesketch.recognition.matchers import builtin_matcher
from facesketch.recognition.synthesis_matcher import FEWEST_PAIRS
from facesketch.recognition.vectors import score_matrix
from facesketch.style.pairs import read_pairs

log = logging.getLogger("facesketch")


def _log_passed_over(files: list[PassedOver]) -> None:
    if files:
        log.info("%s", passed_over_summary(files))


def fit_matcher(
    photos: PathLike,
    sketches: PathLike,
    *,
    aligned: bool = False,
    pairs: PathLike | None = None,
    skipped: Callable[[str], None] = log.warning,
    passed_over: Callable[[list[PassedOver]], None] = _log_passed_over,
) -> FusedMatcher:
    """The built-in matcher, adapted to a folder of photos and a folder of their sketches.

    It logs how many sketches rank first before and after, by two-fold cross-validation. Raises
    `PairingError` unless there are ten or more usable pairs.

    aligned, pairs: as for `Style.train`.
    skipped: is called with the reason for each file that cannot be used; by default it is logged.
    passed_over: is called once, with the files in the folders that are not pictures.
    """
    pairing = pair_folders(photos, sketches, pairs)
    passed_over(pairing.passed_over)
    read, failures = read_pairs(pairing.pairs, aligned, Threads())
    for message in pairing.problems + failures:
        skipped(message)
    if len(read) < FEWEST_PAIRS:
        raise PairingError(f"fitting needs {FEWEST_PAIRS} or more pairs, but has {len(read)}")
    faces = [(Face(pair.photo), Face(pair.sketch)) for pair in read]
    builtin, even, odd = builtin_matcher(), faces[::2], faces[1::2]
    before = _ranked_first(builtin, even) + _ranked_first(builtin, odd)
    after = _ranked_first(builtin.adapted(odd), even) + _ranked_first(builtin.adapted(even), odd)
    log.info(
        "Ranked first, of %d held-out sketches: %d before, %d after.", len(read), before, after
    )
    return builtin.adapted(faces)


def _ranked_first(matcher: FusedMatcher, pairs: list[tuple[Face, Face]]) -> int:
    """How many of the pairs' sketches score highest against their own photo."""
    photos, sketches = zip(*pairs, strict=True)
    best = score_matrix(sketches, photos, matcher=matcher).argmax(axis=1)
    return int((best == np.arange(len(pairs))).sum())
