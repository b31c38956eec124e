"""Adding a user's own face recogniser to a matcher.

An ONNX file says neither how its input is scaled nor how its scores spread, so both are measured on
the starter faces.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from facesketch import archive, assets
from facesketch.errors import SettingsError, StyleError
from facesketch.execution.network import Network
from facesketch.execution.progress import track
from facesketch.faces.arcface import SIDE
from facesketch.faces.face import Choice, Face
from facesketch.files import PathLike, printable
from facesketch.recognition.fused_matcher import FusedMatcher
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.matchers import builtin_matcher
from facesketch.recognition.recogniser import INPUTS, Recogniser, crop_of

# Its weight beside our own recogniser's, once both spread alike: for photos, and for sketches.
WEIGHTS = (2.0, 0.4)
_TRIAL_FACES = 12
_LONGEST_VECTOR = 4096  # values; a longer output is a picture or a list of classes
_LEAST_SEPARATION = 0.25  # as a difference of cosines


def with_recogniser(path: PathLike, matcher: Matcher | None = None) -> FusedMatcher:
    """The built-in matcher, or one from `fit_matcher`, with your own recogniser as one more part.

    `path` is an ONNX file that takes 1×3×112×112 RGB floats, aligned to ArcFace's five points,
    and whose first output is the face's vector. Raises `StyleError` if it is not such a model.
    """
    matcher = matcher or builtin_matcher()
    if not (isinstance(matcher, FusedMatcher) and matcher.recognisers):
        raise SettingsError(
            "a recogniser adds to the built-in matcher, or to one that this version's fit-matcher "
            f"made, and not to this one ({matcher.description})"
        )
    starters = [
        [Choice(aligned=True).only(file) for file in sorted(folder.glob("*.jpg"))]
        for folder in (assets.STARTER_PHOTOS, assets.STARTER_SKETCHES)
    ]
    added = _recogniser_in(path, starters[0][:_TRIAL_FACES])
    # For each part, 2×faces×D: the features of the photos, and of the sketches.
    features = [
        np.array(
            [[part.features(face, bool(drawn)) for face in starters[drawn]] for drawn in (0, 1)]
        )
        for part in track([*matcher.parts, added], "Trying the recogniser", len(matcher.parts) + 1)
    ]
    theirs, their_sketches = features[-1]
    added = replace(added, offset=(their_sketches - theirs).mean(axis=0))
    ours = matcher.recognisers[0].project(features[1][0], drawn=False)
    weights = matcher.weights[:, 1] * WEIGHTS * _spread(ours, ours) / _spread(theirs, theirs)
    name = printable(Path(path).name)
    fused = replace(
        matcher,
        recognisers=[*matcher.recognisers, added],
        weights=np.column_stack([matcher.weights, weights]).astype(np.float32),
        description=f"{matcher.description}, with {name} ({added.inputs} input)",
    )

    def spread_of(one: FusedMatcher, drawn: bool) -> float:
        own = features[: len(one.parts)]
        queries = one.as_query(one.join([both[int(drawn)] for both in own], drawn), drawn)
        return _spread(queries, one.join([both[0] for both in own], False))

    fused.calibrations = [
        replace(
            old.unmeasured(),
            spread=old.spread * spread_of(fused, drawn) / spread_of(matcher, drawn),
        )
        for drawn, old in zip((False, True), matcher.calibrations, strict=True)
    ]
    return fused


def _recogniser_in(path: PathLike, photos: list[Face]) -> Recogniser:
    """The model at `path`, with the input scaling under which it best tells `photos` apart."""
    network = Network(archive.read(path))
    try:
        output = network(np.zeros((1, 3, SIDE, SIDE)))[0]
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise StyleError(
            f"not an ONNX face recogniser that takes 1×3×{SIDE}×{SIDE} floats ({error})", path
        ) from error
    crops = [crop_of(photo, grey=False) for photo in photos]
    parts = [
        Recogniser.plain(network, inputs, output.size)
        for inputs in INPUTS
        if output.size <= _LONGEST_VECTOR
    ]
    separations = [_separation(part, crops) for part in parts]
    if not any(one > _LEAST_SEPARATION for one in separations):
        raise StyleError("its output does not tell faces apart; is it a face recogniser?", path)
    return parts[np.nanargmax(separations)]


def _separation(part: Recogniser, crops: list[np.ndarray]) -> float:
    """How far two copies of one face score above those of different faces.

    One copy has less contrast and the other more, so a scaling that is off either way spoils one.
    """
    flat, harsh = (
        np.array(
            [part.describe(((crop[:, ::step] - 128.0) * gain + 128).clip(0, 255)) for crop in crops]
        )
        for gain, step in ((0.5, -1), (1.6, 1))
    )
    scores = flat @ harsh.T
    return float(scores.diagonal().mean() - scores[~np.eye(len(crops), dtype=bool)].mean())


def _spread(queries: np.ndarray, photos: np.ndarray) -> float:
    """The standard deviation of the impostor scores, where rows i of both show one person."""
    return float((queries @ photos.T)[~np.eye(len(photos), dtype=bool)].std())
