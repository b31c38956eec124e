"""Faces as vectors and scores, without a gallery."""

from collections.abc import Iterable
from functools import partial
from os import PathLike

import numpy as np

from facesketch.errors import SettingsError
from facesketch.execution.executor import Threads
from facesketch.faces.face import Choice, Face, FaceLike
from facesketch.recognition.appearance import appearance
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.matchers import builtin_matcher


def embed(
    image: FaceLike,
    *,
    kind: str | None = None,
    aligned: bool = False,
    matcher: Matcher | None = None,
) -> np.ndarray:
    """The vector that a gallery keeps of a face: D float32 values, of length 1.

    D is 384 for the built-in matcher. A search weights the parts of a query's vector first, so
    use `score_matrix` for the scores that it would give. Raises `ImageError` for an unreadable
    image, and `NoFaceError` or `SeveralFacesError` unless it has exactly one face.

    image: a path, a file's bytes, a Pillow image, an array, or a face that `fs.align` chose.
    kind: "photo" or "sketch"; by default it is guessed from the image.
    aligned: the image is already in the 200×250 frame.
    matcher: by default, the built-in one.
    """
    matcher = _checked(matcher)
    face = Choice(aligned).only(image)
    return matcher.embed(face, _is_sketch(face, kind))


def score_matrix(
    sketches: Iterable[FaceLike],
    photos: Iterable[FaceLike],
    *,
    aligned: bool = False,
    matcher: Matcher | None = None,
    query_kind: str = "sketch",
) -> np.ndarray:
    """Each sketch's score against each photo, as S×P float32 in the order given.

    A score is a cosine, from −1 to 1, and the higher the more alike. No row or column is ever
    left out: the first image that `embed` would refuse raises its error.

    sketches, photos: lists of images, each in any form that `embed` takes.
    aligned, matcher: as for `embed`.
    query_kind: "photo" if the rows are photos too.
    """
    matcher = _checked(matcher)
    _check_kind(query_kind)
    rows, columns = _listed(sketches, "sketches"), _listed(photos, "photos")
    matcher = matcher.fitted()

    def vectors(images: list[FaceLike], kind: str) -> np.ndarray:
        work = partial(embed, kind=kind, aligned=aligned, matcher=matcher)
        return np.array(list(Threads().map(work, images, f"Describing each {kind}")))

    queries = matcher.as_query(vectors(rows, query_kind), query_kind == "sketch")
    return queries @ vectors(columns, "photo").T


def appearance_vector(
    image: FaceLike, *, kind: str | None = None, aligned: bool = False
) -> np.ndarray:
    """The features that the papers' classifiers are given here: 4,000 float32 values, of length 1.

    They are histograms of oriented gradients over the aligned face, weighted toward its middle.
    Reshaped to 25×20×8, they are rows and columns of 10×10-pixel cells, and bins of 45°. It takes
    and raises what `embed` does.
    """
    face = Choice(aligned).only(image)
    return appearance(face.as_sketch() if _is_sketch(face, kind) else face.as_photo())


def _check_kind(kind: str) -> None:
    if kind not in ("photo", "sketch"):
        raise SettingsError(f"a face's kind is photo or sketch, not {kind!r}")


def _is_sketch(face: Face, kind: str | None) -> bool:
    if kind is None:
        return face.is_sketch
    _check_kind(kind)
    return kind == "sketch"


def _checked(matcher: Matcher | None) -> Matcher:
    if not isinstance(matcher, Matcher | None):
        raise SettingsError(
            f"matcher must be a matcher, and not a {type(matcher).__name__}; "
            "get one from fs.load_matcher or a style's matcher()"
        )
    return matcher or builtin_matcher()


def _listed(images: Iterable[FaceLike], name: str) -> list[FaceLike]:
    is_one = isinstance(images, str | bytes | PathLike) or not isinstance(images, Iterable)
    if is_one or not (listed := list(images)):
        raise SettingsError(f"{name} must be a list of one or more images")
    return listed
