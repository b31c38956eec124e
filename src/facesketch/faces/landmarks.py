"""The landmark model: 39 points of a face, in a photo or a sketch."""

from dataclasses import dataclass

import numpy as np

from facesketch import assets
from facesketch.execution.network import load_network
from facesketch.faces.frame import Transform

# Points 0 to 33 come in (left, right) pairs as the image shows them; the rest lie on the midline.
PAIRS = (
    *("eye", "eye outer", "eye inner", "upper lid", "lower lid"),
    *("brow outer", "brow top", "brow inner", "nose bridge", "nose wing", "mouth corner"),
    *("temple", "ear lobe", "cheek", "jaw", "lower jaw", "chin side"),
)
MIDLINE = ("nose base", "upper lip", "mouth", "lower lip", "chin")
COUNT = 2 * len(PAIRS) + len(MIDLINE)
MIRROR = np.array([i ^ 1 if i < 2 * len(PAIRS) else i for i in range(COUNT)])
MOUTH = 2 * len(PAIRS) + MIDLINE.index("mouth")

CROP = 96
CROP_EYES = np.array([[34.5, 36.0], [60.5, 36.0]])


@dataclass(frozen=True)
class Landmarks:
    points: np.ndarray  # COUNT×2 (x, y); the eyes come first
    upright: float  # log odds that these points lie on a face, the right way up
    drawn: float  # log odds that the face is a sketch

    @property
    def eyes(self) -> np.ndarray:
        return self.points[:2]

    @property
    def eye_distance(self) -> float:
        return float(np.linalg.norm(self.points[1] - self.points[0]))


def standardise(crop: np.ndarray) -> np.ndarray:
    middle = crop[24:80, 24:72].astype(np.float32)
    return np.clip((crop - middle.mean()) / (middle.std() + 2), -4, 4)


def locate(grey: np.ndarray, eyes: np.ndarray, passes: int = 3) -> Landmarks:
    """Find the landmarks of the face whose eyes are roughly at `eyes`.

    Each pass looks at a crop levelled by the one before. The last also looks at its mirror image.
    """
    network = load_network(assets.FOLDER / "landmarks.onnx")
    for remaining in reversed(range(passes)):
        to_crop = Transform.fit(eyes, CROP_EYES)
        crop = standardise(to_crop.warp(grey, (CROP, CROP)))
        points, odds = network(np.stack([crop] if remaining else [crop, crop[:, ::-1]])[:, None])
        points[1:] = points[1:, MIRROR] * [-1, 1] + [CROP - 1, 0]
        found = to_crop.inverse(points.mean(axis=0, dtype=np.float64))
        if np.linalg.norm(points[0, 1] - points[0, 0]) < 4:
            return Landmarks(found, -np.inf, 0.0)
        eyes = found[:2]
    return Landmarks(found, *map(float, odds.mean(axis=0)))
