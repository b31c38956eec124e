"""Whole pictures with YuNet's faces marked, from which the finder learns what is not a face."""

from dataclasses import dataclass

import numpy as np

from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import COUNT, EYE_PAIR, MOUTH_CORNERS, frontal_eyes
from facesketch.inputs.images import read_image, to_grey
from training.faces import YUNET_POINTS, YUNET_SCORE, labels

SURE = 0.8  # YuNet's score. A face below it is neither sought nor counted as background.
VALIDATION = 8  # one scene in this many is set aside
_LARGEST_SIDE = 500  # pixels; a larger picture is halved


@dataclass(frozen=True)
class Picture:
    grey: np.ndarray
    eyes: np.ndarray  # N×2×2, the frontal eyes of each face
    sure: np.ndarray  # N; whether each face's score is above `SURE`


def frontal_eyes_of(faces):
    """N×2×2, from YuNet's rows."""
    eyes, points = np.zeros((len(faces), 2, 2)), np.zeros((COUNT, 2))
    for number, face in enumerate(faces):
        points[EYE_PAIR + MOUTH_CORNERS] = face[YUNET_POINTS].reshape(5, 2)[[0, 1, 3, 4]]
        eyes[number] = frontal_eyes(points)
    return eyes


def _picture(data, file, faces):
    faces = faces[faces[:, YUNET_SCORE] > 0]
    eyes = frontal_eyes_of(faces)
    grey = to_grey(read_image(data / file))
    if max(grey.shape) > _LARGEST_SIDE:
        half = Transform.resize(0.5)
        grey, eyes = half.warp(grey, (grey.shape[1] // 2, grey.shape[0] // 2)), half(eyes)
    return Picture(grey, eyes, faces[:, YUNET_SCORE] > SURE)


def scenes(data, *, validation=False):
    listed = enumerate(zip(*labels("scenes")[:2], strict=True))
    return [_picture(data, *one) for n, one in listed if (n % VALIDATION == 0) == validation]


def portraits(data, faces):
    """Training portraits that show more than the face."""
    training = set(faces.rows["file"][~faces.rows["validation"]])
    return [
        _picture(data, file, found)
        for name in ("lfw", "fs2k", "cufs", "cufsf", "london")
        for file, found in zip(*labels(name)[:2], strict=True)
        if file in training
    ]
