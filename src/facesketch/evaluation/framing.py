"""Bringing a data set's pictures into the 200×250 frame, whether or not they come aligned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from facesketch.errors import FaceError, FacesketchError
from facesketch.execution.executor import Threads
from facesketch.faces.face import Choice, Face, FaceLike
from facesketch.inputs.images import to_rgb

# How far the eyes that we find may be from the frame's marks, in eye distances.
_ALIGNED_FOLDER_ERROR = 0.1  # the median over a folder that counts as aligned
_ALIGNED_PICTURE_ERROR = 0.25  # one picture of such a folder


def subject_of(source: FaceLike, aligned: bool = False) -> Face:
    """The face nearest the middle, which is where data sets have the person that they name."""
    faces = Choice(aligned).faces(source)
    if len(faces) == 1:
        return faces[0]
    middle = np.array(faces[0].image.shape[1::-1]) / 2
    return min(faces, key=lambda face: np.linalg.norm(face.landmarks.points.mean(axis=0) - middle))


def eye_error(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The worse eye's distance from its true place, in eye distances. Both are (N×)2×2 (x, y)."""
    eye_distances = np.linalg.norm(true[..., 1, :] - true[..., 0, :], axis=-1)
    return np.linalg.norm(found - true, axis=-1).max(axis=-1) / eye_distances


def in_frame(face: Face, kind: str) -> np.ndarray:
    """A "photo" as 250×200×3, or a "sketch" as 250×200."""
    return to_rgb(face.as_photo()) if kind == "photo" else face.as_sketch()


@dataclass(frozen=True)
class Framed:
    """One folder's pictures in the frame."""

    images: dict[Path, np.ndarray]
    failures: dict[Path, str]  # why each other file is unusable
    realigned: int  # how many of the images were moved, and not taken as they were


def frame_files(files: Sequence[Path], kind: str, aligned: bool = False) -> Framed:
    """Read photos or sketches into the frame. With `aligned`, no face is sought.

    Otherwise they are aligned by the eyes that we find, unless the folder turns out to be aligned
    already. Moving such pictures by a pixel would blur them, and put them out of register with
    other people's results.
    """
    readings, failures = {}, {}
    for file, one in Threads().attempt(partial(_read, kind, aligned), files, f"Aligning {kind}"):
        if isinstance(one, FacesketchError):
            failures[file] = one.message.cause
        else:
            readings[file] = one
    errors = [one.eye_error for one in readings.values()]
    folder_is_aligned = bool(errors) and np.median(errors) <= _ALIGNED_FOLDER_ERROR
    images, realigned = {}, 0
    for file, one in readings.items():
        keep = folder_is_aligned and one.eye_error <= _ALIGNED_PICTURE_ERROR
        images[file] = one.as_it_is if keep else one.by_its_eyes
        realigned += not keep
    return Framed(images, failures, realigned)


@dataclass(frozen=True)
class _Reading:
    by_its_eyes: np.ndarray
    as_it_is: np.ndarray
    eye_error: float  # from the frame's marks; inf if the picture has another shape


def _read(kind: str, aligned: bool, file: Path) -> _Reading:
    face = subject_of(file, aligned)
    moved = in_frame(face, kind)
    try:
        unmoved = Choice(aligned=True).only(face.image)
    except FaceError:
        return _Reading(moved, moved, np.inf)
    return _Reading(moved, in_frame(unmoved, kind), float(eye_error(face.eyes, unmoved.eyes)))
