"""Finding faces: dlib's HOG detector proposes, and the landmark model confirms."""

import threading
from collections import defaultdict
from functools import cache
from typing import Any

import cv2
import numpy as np

from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import Landmarks, locate

_FIRST_PIXELS = 170_000  # of the reduced image that is tried first
_LAST_PIXELS = 12_000_000
_TURNED_PIXELS = 750_000  # beyond this, only the upright image is tried
_MOST_ENLARGED = 2.5
_SMALLEST_EYE_DISTANCE = 32  # in the detector's 80-pixel window
_EYES_IN_BOX = np.array([[0.3, 0.3], [0.7, 0.3]])
_TURNS = (90, 270, 180, 40, -40)
# Log odds from the landmark model. A face seen upside down reaches about 12; a clear one, over 18.
_POSSIBLE, _SURE, _USUALLY_UPRIGHT = 1, 15, 4
_OUTSHONE = 25  # beside a face this much likelier, a hit is a pattern in its hair or collar

_detector_lock = threading.Lock()  # the detector keeps its scratch space in itself


@cache
def _detector() -> Any:
    import dlib

    return dlib.get_frontal_face_detector()


def find_faces(grey: np.ndarray, *, thorough: bool = False) -> list[Landmarks]:
    """The faces in an image, the largest first, whichever way up it is.

    It looks at a reduced image, and closer only while it is sure of no face, or could still be
    missing one of half the size of those that it has. A `thorough` search goes as close as it can.
    """
    seen: dict[int, list[Landmarks]] = defaultdict(list)  # by the angle of the view
    scale, closest = (
        min((pixels / grey.size) ** 0.5, _MOST_ENLARGED) for pixels in (_FIRST_PIXELS, _LAST_PIXELS)
    )
    turn = None
    while True:
        turn = _look(grey, scale, turn, seen)
        wanted = 2 * scale
        if turn is not None:
            smallest = min(face.eye_distance for face in seen[turn])
            wanted = closest if thorough else 2 * _SMALLEST_EYE_DISTANCE / smallest
        if min(wanted, closest) < 1.08 * scale:
            break
        scale = min(wanted, closest)
    if turn is None:
        turn = max(seen, key=lambda angle: _odds(seen[angle]) + _USUALLY_UPRIGHT * (angle == 0))
    faces = [face for face in seen[turn] if face.upright > _odds(seen[turn]) - _OUTSHONE]
    return sorted(faces, key=lambda face: -face.eye_distance)


def _odds(faces: list[Landmarks]) -> float:
    return max((face.upright for face in faces), default=-np.inf)


def _look(
    grey: np.ndarray, scale: float, turn: int | None, seen: dict[int, list[Landmarks]]
) -> int | None:
    """Add to `seen` the faces at one scale. Returns the angle at which one is surely upright."""
    size = np.maximum(np.rint(np.array(grey.shape[::-1]) * scale), 1).astype(int)
    to_reduced = Transform.resize(*(size / grey.shape[::-1]))
    reduced, views = _resize(grey, size), [(turn or 0, 0.0)]
    if turn is None and reduced.size <= _TURNED_PIXELS:
        # A margin brings in a face that fills the frame.
        views += [(0, 0.25), *((angle, 0.1) for angle in _TURNS)]
    for angle, margin in views:
        view, to_view = _view(reduced, angle, margin)
        for eyes in _proposals(view):
            _confirm(grey, to_reduced.then(to_view).inverse(eyes), seen[angle])
        if _odds(seen[angle]) > _SURE:
            return angle
    return None


def _resize(grey: np.ndarray, size: np.ndarray) -> np.ndarray:
    while grey.shape[1] >= 2 * size[0] and grey.shape[0] >= 2 * size[1]:
        # Halving is several times faster than one area resize, and a proposal needs no precision.
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    grey = cv2.resize(grey, tuple(size))
    return cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX)


def _view(image: np.ndarray, angle: int, margin: float) -> tuple[np.ndarray, Transform]:
    if not angle and not margin:
        return image, Transform.shift(0, 0)
    size = np.array(image.shape[::-1])
    turn = Transform(cv2.getRotationMatrix2D((0, 0), angle, 1))
    corners = turn(size * np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))
    extra = round(margin * size.min())
    to_view = turn.then(Transform.shift(*(extra - corners.min(axis=0))))
    width, height = np.ptp(corners, axis=0).round().astype(int) + 2 * extra
    return to_view.warp(image, (width, height)), to_view


def _proposals(view: np.ndarray) -> list[np.ndarray]:
    with _detector_lock:
        boxes = _detector().run(view, 0, -0.25)[0]
    return [_EYES_IN_BOX * [b.width(), b.height()] + [b.left(), b.top()] for b in boxes]


def _confirm(grey: np.ndarray, eyes: np.ndarray, faces: list[Landmarks]) -> None:
    """Add the face near `eyes` to `faces`, if there is one and nothing likelier is in its place."""

    def at(eyes: np.ndarray) -> list[Landmarks]:
        return [f for f in faces if np.linalg.norm((f.eyes - eyes).mean(axis=0)) < f.eye_distance]

    if _odds(at(eyes)) <= _SURE:
        face = locate(grey, eyes)
        rivals = at(face.eyes)
        if face.upright > max(_odds(rivals), _POSSIBLE) and _odds(rivals) <= _SURE:
            faces[:] = [*(f for f in faces if not any(f is rival for rival in rivals)), face]
