"""Invented people in real artists' strokes, for the recogniser to learn from.

There are so few real sketches that a network would memorise them. So horizontal bands of two pairs
by one artist are spliced, in the photos and in the sketches alike, and both results get the same
random warp. The teacher then gives the new photo's vector.
"""

import cv2
import numpy as np

from facesketch.faces.arcface import SIDE
from facesketch.faces.landmarks import mirrored
from facesketch.faces.morph import pixel_grid
from facesketch.faces.paper import stretch_contrast
from facesketch.fine_tuning import augment
from training.faces import CANVAS, MARGIN

_PARTNERS = 40  # the sketches of the most similar shape, with which one may be spliced
_SEAMS = 83, 102, 120  # rows of the canvas: below the brows, the eyes and the nose
_SKETCH_SEAM_SIGMA, _PHOTO_SEAM_SIGMA = 1.2, 2.5  # rows
_GRID = pixel_grid(CANVAS, CANVAS)
_CROP = slice(MARGIN, MARGIN + SIDE)
_SKIN = np.s_[85:135, 75:117]  # of the canvas: the cheeks and nose


class Blends:
    def __init__(self, data, faces):
        numbers = faces.where(validation=False, drawn=True)
        rows = faces.rows[numbers]
        self._sketches = [stretch_contrast(faces.canvases[number]) for number in numbers]
        self._photos = [faces.in_colour(data, number) for number in rows["photo"]]
        # The second half of these stands for the mirror images.
        landmarks = np.vstack([rows["points"], mirrored(rows["points"], CANVAS)])
        landmarks, styles = landmarks.reshape(len(landmarks), -1), np.tile(rows["style"], 2)
        distances = np.square(landmarks).sum(axis=1) - 2 * landmarks @ landmarks.T
        self._partners = np.argsort(np.where(styles[:, None] == styles, distances, np.inf))
        self._partners = self._partners[:, 1 : _PARTNERS + 1].copy()

    def _pair(self, number):
        is_mirrored, number = divmod(number, len(self._photos))
        step = -1 if is_mirrored else 1
        return (
            side[number][:, ::step].astype(np.float32) for side in (self._photos, self._sketches)
        )

    def make(self, rng):
        """The RGB crop of a photo, and the canvas of its sketch."""
        first = rng.integers(len(self._partners))
        photo, sketch = self._pair(first)
        other_photo, other_sketch = self._pair(rng.choice(self._partners[first]))
        other_photo *= (photo[_SKIN].mean(axis=(0, 1)) + 4) / (
            other_photo[_SKIN].mean(axis=(0, 1)) + 4
        )
        bands = np.searchsorted(_SEAMS + rng.integers(-2, 3, 3), np.arange(CANVAS))
        share = np.float32(rng.integers(2, size=4)[bands])[:, None]
        sketch += cv2.GaussianBlur(share, (1, 0), 0, sigmaY=_SKETCH_SEAM_SIGMA) * (
            other_sketch - sketch
        )
        share = cv2.GaussianBlur(share, (1, 0), 0, sigmaY=_PHOTO_SEAM_SIGMA)
        photo += share[..., None] * (other_photo - photo)
        bend = augment.smooth_noise(rng, _GRID.shape, rng.integers(7, 14)) * rng.uniform(0.5, 1.8)
        photo, sketch = (
            cv2.remap(one, _GRID + bend, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            for one in (photo, sketch)
        )
        return photo[_CROP, _CROP].clip(0, 255), sketch.clip(0, 255).astype(np.uint8)
