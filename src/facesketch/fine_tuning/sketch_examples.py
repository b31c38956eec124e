"""A photo and its sketch, prepared for the sketch guide to learn from."""

from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.faces.landmarks import CHIN, EYE_OUTLINES, EYE_PAIR, fill_hull, pair
from facesketch.faces.morph import flow_between, pixel_grid, sample
from facesketch.inputs.images import to_rgb

_FLOW_SIGMA = 3.0  # pixels, by which the flow that registers a sketch is smoothed

# Of `skin_mask`, in frame pixels from between the eyes.
_CHEEKS_BELOW, _CHEEKS_BESIDE = (10, 35), 30
_HEAD_BESIDE, _NECK_BESIDE, _OVAL_ABOVE_CHIN = 62, 48, 12
_PHOTO_SIGMA, _REGION_SIGMA, _FACE_SIGMA, _FINAL_SIGMA = 1.2, 5, 2, 0.8
_BLACK_LEVEL = 12  # grey levels added before taking logs
# How surely a pixel is skin, as an intercept and a slope: by the distance of its log hue from the
# cheeks', and by its log brightness against theirs.
_BY_HUE, _BY_BRIGHTNESS = (2.5, -6), (2.2, 1.8)
_EYES_AS_SKIN = 0.25  # the mask's value on the eyes


@dataclass
class Example:
    """A pair on a canvas that holds the frame at its centre. All images are H×W bytes, or RGB."""

    photo: np.ndarray
    sketch: np.ndarray  # as the artist drew it
    registered: np.ndarray  # the sketch, warped onto the photo's shapes
    matte: np.ndarray
    skin: np.ndarray
    known: np.ndarray  # 255 where the canvas is inside both pictures
    faithful: bool = True  # the artist kept close to the photo's shapes
    model_drawn: bool = False
    by_landmarks: np.ndarray | None = None  # the sketch, warped by its landmarks alone

    def register(self, lines: np.ndarray) -> None:
        """Warp the sketch by optical flow onto `lines`, a network's drawing of the photo."""
        start = self.sketch if self.by_landmarks is None else self.by_landmarks
        grid = pixel_grid(*start.shape[::-1])
        self.registered = sample(start, grid + flow_between(lines, start, _FLOW_SIGMA))


def skin_mask(photo: np.ndarray, landmarks: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """H×W bytes: roughly the skin, within the `matte`.

    It is the face without its eyes, and whatever on the head or neck is coloured like the cheeks.
    """
    x, y = landmarks[EYE_PAIR].mean(axis=0).astype(int)
    logs = np.log(cv2.GaussianBlur(to_rgb(photo), (0, 0), _PHOTO_SIGMA) + np.float32(_BLACK_LEVEL))
    top, bottom = (y + below for below in _CHEEKS_BELOW)
    logs -= np.median(logs[top:bottom, x - _CHEEKS_BESIDE : x + _CHEEKS_BESIDE], axis=(0, 1))
    brightness = logs.mean(axis=2)
    hue = np.linalg.norm(logs - brightness[..., None], axis=2)

    region = np.zeros(matte.shape, np.float32)
    radii = _HEAD_BESIDE, int(landmarks[CHIN, 1] - y) - _OVAL_ABOVE_CHIN
    cv2.ellipse(region, (x, y), radii, 0, 0, 360, 1, cv2.FILLED)
    cv2.rectangle(region, (x - _NECK_BESIDE, y), (x + _NECK_BESIDE, len(region)), 1, cv2.FILLED)
    mask = cv2.GaussianBlur(region, (0, 0), _REGION_SIGMA)
    for clue, (intercept, slope) in ((hue, _BY_HUE), (brightness, _BY_BRIGHTNESS)):
        mask *= np.clip(intercept + slope * clue, 0, 1)

    outline = np.vstack([landmarks[pair("temple")[0] :], landmarks[pair("brow top")]])
    face = fill_hull(np.zeros_like(region), outline)
    mask = np.maximum(mask, cv2.GaussianBlur(face, (0, 0), _FACE_SIGMA))
    for eye in landmarks[EYE_OUTLINES]:
        cv2.fillConvexPoly(mask, np.rint(eye).astype(np.int32), _EYES_AS_SKIN)
    return (cv2.GaussianBlur(mask, (0, 0), _FINAL_SIGMA) * matte).astype(np.uint8)
