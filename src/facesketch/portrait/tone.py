"""How dark to draw each part of a photo.

An artist does not copy a photo's greys. Skin is drawn as if evenly lit, and smoother than it is.
Hair keeps its strands whether it is black or white. Clothes are kept lighter than the head.
Values here are the paper's brightness, from 0 for black to 1 for white, and reaches are in eye
distances.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.faces.parser import Region
from facesketch.faces.regions import Regions
from facesketch.portrait.filters import blur, mean_within, mix, ramp, resized

BLACK_LEVEL = 6  # grey levels added before taking logs, so that noise in the darks stays small

# Each curve gives a value from the log of the ratio to white.
_LIT_SKIN = [-1.3, -0.85, -0.62, -0.42, -0.2], [0.6, 0.7, 0.81, 0.93, 0.985]
_HAIR = [-2.8, -2.0, -1.2, -0.5, 0.0], [0.22, 0.34, 0.53, 0.74, 0.8]
_CLOTH = [-3.0, -2.0, -1.0, -0.35, 0.0], [0.33, 0.47, 0.72, 0.92, 0.98]
# The share of the lit skin's value, from the log of the ratio to the lit skin.
_SHADOW = [-2.4, -1.6, -1.0, -0.5, -0.15, 0.05, 0.7], [0.05, 0.16, 0.42, 0.72, 0.94, 1.03, 1.7]

_LIGHT_REACH, _LIGHT_EVENED = 0.4, 0.6  # uneven light: how broad it is, and the share taken out
_CREASE_REACH, _CREASES_SOFTENED = 0.11, 0.45  # the same, for folds and bags in the skin
_BROWS_DEEPENED = 0.12
_LOCK_REACH = 0.3  # within which hair and cloth are given contrast


@dataclass(frozen=True)
class Light:
    """The logs of the grey levels of lit skin and of white, for one person or as planes.

    contrast: the factor, from 1, that gives a hazy photo's face the usual depth.
    """

    skin: np.ndarray | float
    white: np.ndarray | float
    contrast: np.ndarray | float


def _curve(plane: np.ndarray | float, curve: tuple[list[float], list[float]]) -> np.ndarray:
    """Like `np.interp`, by a table of 256 steps, which is several times faster."""
    low, high = curve[0][0], curve[0][-1]
    table = np.interp(np.linspace(low, high, 256), *curve).astype(np.float32)
    steps = 255 * ramp(np.atleast_2d(np.asarray(plane, np.float32)), low, high)
    return cv2.LUT(cv2.convertScaleAbs(steps), table)


def _contrast(detail: np.ndarray, weight: np.ndarray, sigma: float, floor: float) -> np.ndarray:
    """The gain that gives `detail` a spread of nearly 1, unless its own is under `floor`."""
    return 1 / (np.sqrt(mean_within(detail * detail, weight, sigma)) + floor)


def tone_of(
    grey: np.ndarray, regions: Regions, light: Light, nose: np.ndarray, eye_distance: float
) -> np.ndarray:
    """H×W darkness, for a uint8 photo. `regions`, `nose` (1 around its tip), `light`'s planes and
    `eye_distance` are at a coarser size, where the broad tones are worked out."""
    logs = cv2.LUT(grey, np.log(np.arange(256, dtype=np.float32) + BLACK_LEVEL))
    coarse = resized(logs, nose.shape[::-1])
    broad = blur(coarse, max(0.012 * eye_distance, 0.7))
    features = regions.of(Region.EYES, Region.BROWS, Region.LIPS, Region.MOUTH, Region.GLASSES)
    features = np.maximum(ramp(blur(features, 0.04 * eye_distance), 0.03, 0.35), nose)
    hair, cloth = regions.of(Region.HAIR), regions.of(Region.HAT, Region.CLOTHES)
    total = regions.person + np.float32(1e-3)
    # The blur carries each region a little past the outline, for stray hairs.
    spread = 0.03 * eye_distance
    hair, cloth = (one + 0.05 * blur(one, spread) for one in (hair, cloth))
    total = total + 0.05 * blur(total, spread)
    hair, cloth = hair / total, cloth / total

    skin_value = _skin(broad, regions, light, features, eye_distance)
    value, gain = skin_value, (0.25 + 0.5 * skin_value) * mix(0.4, 1.35, features)
    strands = coarse - broad
    for share, curve, locks, fine in ((hair, _HAIR, 0.24, 0.1), (cloth, _CLOTH, 0.11, 0.035)):
        weight = share * regions.person
        mean = mean_within(broad, weight, _LOCK_REACH * eye_distance)
        local = broad - mean
        own = _curve(mean + 0.55 * local - light.white, curve)
        local *= _contrast(local, weight, _LOCK_REACH * eye_distance, 0.12)
        own += locks * (1.05 - own) * local.clip(-2, 2.5)
        value = mix(value, own, share)
        gain = mix(gain, fine * _contrast(strands, weight, 0.12 * eye_distance, 0.05), share)

    size = grey.shape[::-1]
    detail = blur(logs, 0.6) - cv2.resize(broad, size)
    return (1 - cv2.resize(value, size) - cv2.resize(gain, size) * detail).clip(0, 0.97)


def _skin(
    logs: np.ndarray, regions: Regions, light: Light, features: np.ndarray, eye_distance: float
) -> np.ndarray:
    skin, relative = regions.of(Region.FACE, Region.BODY), (logs - light.skin) * light.contrast
    plain = skin * (1 - features)
    uneven = mean_within(relative.clip(-1.6), plain, _LIGHT_REACH * eye_distance)
    creases = relative - mean_within(relative, plain, _CREASE_REACH * eye_distance)
    relative -= _CREASES_SOFTENED * regions.of(Region.FACE) * plain * creases.clip(-0.3, 0.15)
    # Less is taken out of the darkest marks, or dark lenses and pupils would turn grey.
    relative -= _LIGHT_EVENED * (uneven.clip(-1.2, 0.4) + 0.08)
    value = _curve(relative, _SHADOW) * _curve(light.skin - light.white, _LIT_SKIN)
    value *= 1 - _BROWS_DEEPENED * regions.of(Region.BROWS)
    # Teeth and the whites of the eyes lie in shadow, but are drawn white.
    whites = regions.of(Region.MOUTH) + 0.6 * regions.of(Region.EYES)
    return value + whites * ramp(value, 0.45, 0.8) * (1 - value) * 0.7
