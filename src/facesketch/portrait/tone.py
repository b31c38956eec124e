"""How dark to draw each part of a photo: tone mapping, by region.

An artist does not copy a photo's greys. Skin is drawn as if evenly lit, and smoother than it is.
Hair keeps its strands whether it is black or white. Clothes are kept lighter than the head.

The photo is handled as the logs of its grey levels. A "value" is the paper's brightness, from 0 for
black to 1 for white, and a tone is 1 minus that. Sigmas are in eye distances unless noted.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.faces.parser import Region
from facesketch.faces.regions import Regions
from facesketch.portrait.drawing import DARKEST_TONE
from facesketch.portrait.filters import blur, mean_within, mix, ramp, resized

type Curve = tuple[list[float], list[float]]  # inputs and outputs, as `np.interp` takes them


@dataclass(frozen=True)
class _Material:
    """How hair or cloth is drawn.

    curve: its value, from the log of its ratio to white.
    folds, strands: the deviation in value that its broad and its fine pattern are given.
    """

    curve: Curve
    folds: float
    strands: float


BLACK_LEVEL = 6  # grey levels added before taking logs, so that noise in the darks stays small
_BASE_SIGMA = 0.012  # it splits the photo into a base layer and fine detail
_LEAST_BASE_PIXELS, _NOISE_PIXELS = 0.7, 0.6  # sigmas
_FEATURE_SIGMA, _NEAR_FEATURE = 0.04, (0.03, 0.35)  # a blur and a ramp, which widen the features
_STRAY_SIGMA, _STRAY_WEIGHT = 0.03, 0.05  # hair and cloth reach past the outline, for stray hairs

_HAIR = _Material(([-2.8, -2.0, -1.2, -0.5, 0.0], [0.22, 0.34, 0.53, 0.74, 0.8]), 0.24, 0.1)
_CLOTH = _Material(([-3.0, -2.0, -1.0, -0.35, 0.0], [0.33, 0.47, 0.72, 0.92, 0.98]), 0.11, 0.035)
_FOLD_SIGMA, _STRAND_SIGMA = 0.3, 0.12  # within which each one's contrast is normalised
_FOLD_NOISE, _STRAND_NOISE = 0.12, 0.05  # deviations of the logs; less is not amplified
_FOLDS_KEPT = 0.55  # the share of the photo's own folds that goes through the curve
_FOLD_LIMITS = -2, 2.5  # deviations
_PAST_WHITE = 1.05  # the value at which folds would vanish

# Lit skin's value, from the log of its ratio to white.
_LIT_SKIN = [-1.3, -0.85, -0.62, -0.42, -0.2], [0.6, 0.7, 0.81, 0.93, 0.985]
# The share of the lit skin's value, from the log of the ratio to the lit skin.
_SHADOW = [-2.4, -1.6, -1.0, -0.5, -0.15, 0.05, 0.7], [0.05, 0.16, 0.42, 0.72, 0.94, 1.03, 1.7]
# Uneven light, and creases: how broad each is, the share taken out, and the logs that this acts on.
_LIGHT_SIGMA, _LIGHT_EVENED, _LIGHT_LIMITS = 0.4, 0.6, (-1.2, 0.4)
_CREASE_SIGMA, _CREASES_SOFTENED, _CREASE_LIMITS = 0.11, 0.45, (-0.3, 0.15)
_DEEPEST_SHADOW, _USUAL_SHADE = -1.6, 0.08  # logs: the least that is skin, and its mean below lit
_SKIN_DETAIL, _MORE_IF_LIGHT = 0.25, 0.5  # the gain of fine detail on black skin, and more on white
_DETAIL_ON_PLAIN, _DETAIL_ON_FEATURES = 0.4, 1.35  # times that gain
_BROWS_DEEPENED = 0.12  # a share of their value
_TEETH_WHITENED, _EYES_BESIDE_TEETH = 0.7, 0.6  # a share of the way to white, and a share of that
_PALE = 0.45, 0.8  # a ramp on the value, which tells teeth and whites from tongue and iris


@dataclass(frozen=True)
class Light:
    """How a person is lit, as numbers for one person or as h×w planes for several.

    skin, white: the logs of the grey levels of their lit skin, and of something white beside it.
    contrast: the factor, from 1, that gives a hazy photo's face the usual depth.
    """

    skin: np.ndarray | float
    white: np.ndarray | float
    contrast: np.ndarray | float


def tone_of(
    grey: np.ndarray, regions: Regions, light: Light, nose: np.ndarray, eye_distance: float
) -> np.ndarray:
    """The H×W tone for a photo's H×W grey bytes.

    The base layer is worked out at a coarser size, h×w. That is the size of `regions`, of `light`
    and of `nose`, which is 1 around the nostrils, and `eye_distance` is in its pixels.
    """
    logs = cv2.LUT(grey, np.log(np.arange(256, dtype=np.float32) + BLACK_LEVEL))
    coarse = resized(logs, nose.shape[::-1])
    base = blur(coarse, max(_BASE_SIGMA * eye_distance, _LEAST_BASE_PIXELS))
    features = regions.of(Region.EYES, Region.BROWS, Region.LIPS, Region.MOUTH, Region.GLASSES)
    features = np.maximum(ramp(blur(features, _FEATURE_SIGMA * eye_distance), *_NEAR_FEATURE), nose)

    value = _skin_value(base, regions, light, features, eye_distance)
    gain = _SKIN_DETAIL + _MORE_IF_LIGHT * value
    gain = gain * mix(_DETAIL_ON_PLAIN, _DETAIL_ON_FEATURES, features)
    strands = coarse - base
    for material, share in zip(
        (_HAIR, _CLOTH), _hair_and_cloth(regions, eye_distance), strict=True
    ):
        weight = share * regions.person
        value = mix(value, _material_value(base, material, weight, light, eye_distance), share)
        normaliser = _normaliser(strands, weight, _STRAND_SIGMA * eye_distance, _STRAND_NOISE)
        gain = mix(gain, material.strands * normaliser, share)

    size = grey.shape[::-1]
    detail = blur(logs, _NOISE_PIXELS) - cv2.resize(base, size)
    return (1 - cv2.resize(value, size) - cv2.resize(gain, size) * detail).clip(0, DARKEST_TONE)


def _hair_and_cloth(regions: Regions, eye_distance: float) -> tuple[np.ndarray, np.ndarray]:
    """h×w each: their shares of whatever part of a pixel is the person."""
    planes = regions.of(Region.HAIR), regions.of(Region.HAT, Region.CLOTHES)
    hair, cloth, person = (
        one + _STRAY_WEIGHT * blur(one, _STRAY_SIGMA * eye_distance)
        for one in (*planes, regions.person + np.float32(1e-3))
    )
    return hair / person, cloth / person


def _material_value(
    logs: np.ndarray, material: _Material, weight: np.ndarray, light: Light, eye_distance: float
) -> np.ndarray:
    """h×w: the value that hair or cloth would have at each pixel. `weight` says where it lies."""
    sigma = _FOLD_SIGMA * eye_distance
    mean = mean_within(logs, weight, sigma)
    folds = logs - mean
    value = _through(material.curve, mean + _FOLDS_KEPT * folds - light.white)
    folds *= _normaliser(folds, weight, sigma, _FOLD_NOISE)
    return value + material.folds * (_PAST_WHITE - value) * folds.clip(*_FOLD_LIMITS)


def _skin_value(
    logs: np.ndarray, regions: Regions, light: Light, features: np.ndarray, eye_distance: float
) -> np.ndarray:
    """h×w: the value that skin would have at each pixel."""
    relative = (logs - light.skin) * light.contrast
    plain = regions.of(Region.FACE, Region.BODY) * (1 - features)
    uneven = mean_within(relative.clip(_DEEPEST_SHADOW), plain, _LIGHT_SIGMA * eye_distance)
    creases = relative - mean_within(relative, plain, _CREASE_SIGMA * eye_distance)
    relative -= _CREASES_SOFTENED * regions.of(Region.FACE) * plain * creases.clip(*_CREASE_LIMITS)
    # Less is taken out of the darkest marks, or dark lenses and pupils would turn grey.
    relative -= _LIGHT_EVENED * (uneven.clip(*_LIGHT_LIMITS) + _USUAL_SHADE)
    value = _through(_SHADOW, relative) * _through(_LIT_SKIN, light.skin - light.white)
    value *= 1 - _BROWS_DEEPENED * regions.of(Region.BROWS)
    # Teeth and the whites of the eyes lie in shadow, but are drawn white.
    whites = regions.of(Region.MOUTH) + _EYES_BESIDE_TEETH * regions.of(Region.EYES)
    return value + whites * ramp(value, *_PALE) * (1 - value) * _TEETH_WHITENED


def _through(curve: Curve, plane: np.ndarray | float) -> np.ndarray:
    """Like `np.interp`, by a table of 256 steps, which is several times faster."""
    low, high = curve[0][0], curve[0][-1]
    table = np.interp(np.linspace(low, high, 256), *curve).astype(np.float32)
    steps = 255 * ramp(np.atleast_2d(np.asarray(plane, np.float32)), low, high)
    return cv2.LUT(cv2.convertScaleAbs(steps), table)


def _normaliser(detail: np.ndarray, weight: np.ndarray, sigma: float, noise: float) -> np.ndarray:
    """The gain that gives `detail` a local deviation near 1, where it is well above `noise`."""
    return 1 / (np.sqrt(mean_within(detail * detail, weight, sigma)) + noise)
