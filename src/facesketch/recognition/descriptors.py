"""Learned local descriptors of a face, the same for a photo and a sketch: a part of the matcher."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from facesketch import archive
from facesketch.execution.network import Network
from facesketch.faces.face import Face
from facesketch.faces.frame import EYES
from facesketch.faces.landmarks import MIRROR, face_mask
from facesketch.faces.morph import pixel_grid
from facesketch.faces.paper import stretch_contrast
from facesketch.recognition.subspace import unit

WIDTH, HEIGHT, CELL = 96, 112, 8  # pixels of the crop that the network sees, and of one cell
_SCALE, _BETWEEN_EYES = 0.72, np.array([47.5, 36])  # the frame's scale and place in the crop
_BLUR = 0.55  # σ in pixels of the frame, against aliasing in the smaller crop
_MIDDLE = np.s_[40:90, 25:70]  # of the crop: the cheeks and nose, whose brightness is divided out
_FILL_WINDOW = (41, 41)  # pixels of the frame, whose visible mean fills a hidden pixel
GRID = pixel_grid(WIDTH, HEIGHT)
# This many of a user's pairs count for as much as the built-in fit: for a mean, and for a scatter.
_MEAN_PRIOR, _SCATTER_PRIOR = 30, 300


@dataclass(frozen=True)
class Framed:
    """A face in the frame, in grey, with its landmarks there."""

    image: np.ndarray
    landmarks: np.ndarray

    @classmethod
    def of(cls, face: Face, drawn: bool) -> Framed:
        image = stretch_contrast(face.as_sketch()) if drawn else face.transform.warp(face.grey)
        return cls(cv2.GaussianBlur(image, (0, 0), _BLUR), face.frame_landmarks)


@dataclass(frozen=True, eq=False)
class Template:
    """The mean face's 39×2 landmarks in the crop.

    Each face is fitted to them by an affine map, which undoes an artist's stretching and keeps the
    finer shapes that tell people apart.
    """

    points: np.ndarray

    @classmethod
    def mean_of(cls, landmarks: np.ndarray) -> Template:
        """The symmetric mean of N×39×2 landmarks in the frame."""
        mean = landmarks.mean(axis=0) - EYES.mean(axis=0)
        return cls((mean + mean[MIRROR] * [-1, 1]) / 2 * _SCALE + _BETWEEN_EYES)

    @cached_property
    def depth(self) -> np.ndarray:
        """H×W: the signed distance in pixels to the face's outline, positive inside it."""
        face = face_mask(self.points, (WIDTH, HEIGHT), forehead=7)
        inside, outside = (cv2.distanceTransform(one, cv2.DIST_L2, 5) for one in (face, 1 - face))
        return inside - outside

    @cached_property
    def weights(self) -> np.ndarray:
        """Each cell's weight. Hair, clothes and background get none."""
        return np.clip((_by_cell(self.depth) + 2) / 6 + 0.5, 0, 1)

    @cached_property
    def _fitting(self) -> np.ndarray:
        """3×39: times a face's landmarks, it gives the least-squares map from the crop to them."""
        return np.linalg.pinv(np.column_stack([self.points, np.ones(len(self.points))]))

    def crop(self, face: Framed, grid: np.ndarray = GRID) -> np.ndarray:
        """The face's H×W grey levels, from 0 to 1, at the crop's (x, y) points in `grid`."""
        lookup = cv2.transform(grid, (self._fitting @ face.landmarks).T)
        crop = cv2.remap(
            face.image, lookup, lookup[:0], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        return crop / np.float32(255)


def _by_cell(plane: np.ndarray) -> np.ndarray:
    return cv2.resize(plane, (WIDTH // CELL, HEIGHT // CELL), interpolation=cv2.INTER_AREA)


def network_input(crop: np.ndarray) -> np.ndarray:
    """1×H×W: the log of the crop, less its local mean and over its local standard deviation."""
    logs = np.log(crop / (crop[_MIDDLE].mean() + 0.01) + 0.15)
    detail = logs - cv2.blur(logs, (15, 15))
    return (detail / np.sqrt(cv2.blur(detail * detail, (21, 21)) + 0.002))[None]


@dataclass(frozen=True, eq=False)
class Descriptors:
    """A network's descriptors of a face's cells, and their projection to a short vector.

    means: 2×D, of photos' descriptors and of sketches'.
    projection: from those D values to a short vector, by linear discriminant analysis.
    """

    network: Network
    template: Template
    means: np.ndarray
    projection: np.ndarray

    @property
    def dimensions(self) -> int:
        return int(self.projection.shape[1])

    def describe(self, crop: np.ndarray) -> np.ndarray:
        """The descriptors of the cells that have any weight, in one row."""
        return self._row(self.network(network_input(crop)[None])[0][0] * self.template.weights)

    def features(self, face: Face, drawn: bool, hidden: np.ndarray | None = None) -> np.ndarray:
        """A face's D descriptor values. Cells under the frame's `hidden` mask get the mean's."""
        framed = Framed.of(face, drawn)
        if hidden is None:
            return self.describe(self.template.crop(framed))
        # Whatever was drawn there must not reach the cells beside it either.
        clear = (~hidden).astype(np.float32)
        around, share = (cv2.blur(one, _FILL_WINDOW) for one in (framed.image * clear, clear))
        filled = (around + 1e-3 * framed.image[~hidden].mean()) / (share + 1e-3)
        framed = replace(framed, image=np.where(hidden, filled, framed.image).astype(np.uint8))
        row, mean = self.describe(self.template.crop(framed)), self.means[int(drawn)]
        covered = self.template.crop(replace(framed, image=hidden * np.uint8(255)))
        seen = self._row(np.clip(1 - 2 * _by_cell(cv2.blur(covered, (9, 9))), 0, 1)[None])
        return mean + (row - mean) * np.tile(seen, len(row) // len(seen))

    def project(self, features: np.ndarray, drawn: bool) -> np.ndarray:
        """The unit vector of one face's `features`, or of each row of them."""
        return unit((features - self.means[int(drawn)]) @ self.projection)

    def rows(self, pairs: Sequence[tuple[Framed, Framed]]) -> np.ndarray:
        """2N×2×D: each photo and its sketch, and their mirror images."""
        crops = ([self.template.crop(face) for face in pair] for pair in pairs)
        return np.array(
            [[self.describe(crop[:, ::step]) for crop in two] for two in crops for step in (1, -1)]
        )

    def adapted(self, pairs: Sequence[tuple[Face, Face]]) -> Descriptors:
        """With the means moved toward these pairs', and their photo-sketch differences whitened."""
        rows = self.rows([(Framed.of(one, False), Framed.of(other, True)) for one, other in pairs])
        moved = len(pairs) / (len(pairs) + _MEAN_PRIOR) * (rows.mean(axis=0) - self.means)
        share = len(pairs) / (len(pairs) + _SCATTER_PRIOR)
        within = scatters(rows @ self.projection)[0]
        within *= share * len(within) / max(np.trace(within), 1e-12)
        values, axes = np.linalg.eigh(within + (1 - share) * np.eye(len(within)))
        projection = as_stored(self.projection @ (axes / np.sqrt(values)))
        return replace(self, means=self.means + moved, projection=projection)

    @cached_property
    def fingerprint(self) -> bytes:
        """A hash of all that shapes a photo's vector."""
        arrays = self.template.points, self.means[0], self.projection
        return hashlib.sha256(self.network.model + b"".join(a.tobytes() for a in arrays)).digest()

    def pack(self) -> archive.Arrays:
        return {
            "network": archive.as_array(self.network.model),
            "template": self.template.points,
            "means": self.means,
            "projection": self.projection.astype(np.float16),
        }

    @classmethod
    def unpack(cls, arrays: archive.Arrays) -> Descriptors:
        network, template = Network(arrays["network"].tobytes()), Template(arrays["template"])
        return cls(network, template, arrays["means"], as_stored(arrays["projection"]))

    def _row(self, planes: np.ndarray) -> np.ndarray:
        return planes[:, self.template.weights > 0].ravel()


def as_stored(projection: np.ndarray) -> np.ndarray:
    """Rounded to the half precision of a matcher's file."""
    return projection.astype(np.float16, copy=False).astype(np.float32)


def scatters(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The D×D within-class and between-class scatters of N×2×D: two views of each of N people."""
    rows = rows - rows.mean(axis=0)
    differences, middles = rows[:, 0] - rows[:, 1], rows.mean(axis=1)
    return differences.T @ differences / len(rows), middles.T @ middles / len(rows)
