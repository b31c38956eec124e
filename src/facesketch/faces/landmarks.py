"""The landmark model: 39 points of a face, in a photo or a sketch."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from facesketch.execution.network import Network
from facesketch.faces.frame import Transform

# Points 0 to 33 come in (left, right) pairs as the image shows them; the rest lie on the midline.
PAIRS = (
    *("eye", "eye outer", "eye inner", "upper lid", "lower lid"),
    *("brow outer", "brow top", "brow inner", "nose bridge", "nose wing", "mouth corner"),
    *("temple", "ear lobe", "cheek", "jaw", "lower jaw", "chin side"),
)
MIDLINE = ("nose base", "upper lip", "mouth", "lower lip", "chin")
COUNT = 2 * len(PAIRS) + len(MIDLINE)
# For each point, the number of its counterpart on the other side of the face.
MIRROR = np.array([i ^ 1 if i < 2 * len(PAIRS) else i for i in range(COUNT)])


def pair(name: str) -> list[int]:
    """The numbers of the left and the right point of one of `PAIRS`."""
    return [2 * PAIRS.index(name), 2 * PAIRS.index(name) + 1]


def midline(name: str) -> int:
    """The number of one of the points of `MIDLINE`."""
    return 2 * len(PAIRS) + MIDLINE.index(name)


NOSE_BASE, MOUTH, CHIN = map(midline, ("nose base", "mouth", "chin"))
EYE_PAIR, NOSE_WINGS, MOUTH_CORNERS = map(pair, ("eye", "nose wing", "mouth corner"))
BROWS = [*pair("brow outer"), *pair("brow top"), *pair("brow inner")]
JAW = [*range(pair("ear lobe")[0], 2 * len(PAIRS)), CHIN]  # from both ear lobes down to the chin
# 2×4: the points around the left eye, and those around the right eye.
EYE_OUTLINES = np.transpose([*map(pair, ("eye outer", "upper lid", "eye inner", "lower lid"))])

FILE = "landmarks.onnx"
CROP = 96  # pixels along each side of the network's input
CROP_EYES = np.array([[34.5, 36.0], [60.5, 36.0]])  # where the frontal eyes lie in it
_CROP_FACE = np.s_[24:80, 24:72]  # the part of the crop that is all face
# The network puts the eyes this many crop pixels above the research sets' published marks, on
# average over their training faces, since most of its labels came from a face mesh.
_EYE_BIAS = 0.4
_PROFILE_EYE_SHARE = (
    0.75  # a profile's eyes are closer than this share of its frontal eyes' distance
)
# A frontal face's eyes and mouth corners, in eye distances.
_FRONTAL = np.array([[-0.5, 0], [0.5, 0], [-0.41, 1.15], [0.41, 1.15]])


def mirrored(points: np.ndarray, width: int) -> np.ndarray:
    """The …×39×2 landmarks of the mirror image of a picture that is `width` pixels wide."""
    return points[..., MIRROR, :] * [-1, 1] + [width - 1, 0]


def fill_hull(image: np.ndarray, points: np.ndarray, value: Any = 1) -> np.ndarray:
    """Paint the convex hull of N×2 `points` on `image`, in place, and return the image."""
    return cv2.fillConvexPoly(image, cv2.convexHull(points.astype(np.int32)), value)


def face_mask(points: np.ndarray, size: tuple[int, ...], forehead: float) -> np.ndarray:
    """H×W bytes for a `size` of (width, height): 1 inside the outline of an upright face.

    The outline is the hull of the 39×2 landmarks, and reaches `forehead` pixels above the brows.
    """
    outline = np.vstack([points, points[BROWS] - [0, forehead]])
    return fill_hull(np.zeros(size[::-1], np.uint8), outline)


def frontal_eyes(points: np.ndarray) -> np.ndarray:
    """The 2×2 places where the eyes would be if the face looked at the camera, from 39×2 landmarks.

    A turned head's real eyes are close together, so its size would be misjudged from them.
    """
    return Transform.fit(_FRONTAL, points[EYE_PAIR + MOUTH_CORNERS])(_FRONTAL[:2])


@dataclass(frozen=True)
class Landmarks:
    points: np.ndarray  # COUNT×2 (x, y); the eyes come first
    upright: float  # log odds that these points lie on a face, the right way up
    drawn: float  # log odds that the face is a sketch

    @property
    def eyes(self) -> np.ndarray:
        return self.points[:2]

    @cached_property
    def frontal_eyes(self) -> np.ndarray:
        return frontal_eyes(self.points)

    @cached_property
    def size(self) -> float:
        """The distance between its `frontal_eyes`, in pixels."""
        return math.dist(*self.frontal_eyes)

    @property
    def in_profile(self) -> bool:
        return bool(
            np.linalg.norm(self.points[1] - self.points[0]) < _PROFILE_EYE_SHARE * self.size
        )


def standardise(crop: np.ndarray) -> np.ndarray:
    """A CROP×CROP image in standard deviations from the mean grey level of its face."""
    middle = crop[_CROP_FACE].astype(np.float32)
    return np.clip((crop - middle.mean()) / (middle.std() + 2), -4, 4)


def locate(network: Network, grey: np.ndarray, eyes: np.ndarray, mirror: bool = False) -> Landmarks:
    """Run the network once on the face whose 2×2 frontal eyes are near `eyes` in H×W `grey`.

    With `mirror`, the answer is averaged with that for the mirror image, which is more exact.
    """
    to_crop = Transform.fit(eyes, CROP_EYES)
    # Stretched first, so that faint pencil gives the points that dark pencil would.
    crop = standardise(
        cv2.normalize(to_crop.warp(grey, (CROP, CROP)), None, 0, 255, cv2.NORM_MINMAX)
    )
    points, odds = network(np.stack([crop, crop[:, ::-1]] if mirror else [crop])[:, None])
    points[1:] = mirrored(points[1:], CROP)
    points[:, EYE_PAIR, 1] += _EYE_BIAS
    found = to_crop.inverse(points.mean(axis=0, dtype=np.float64))
    return Landmarks(found, *map(float, odds.mean(axis=0)))
