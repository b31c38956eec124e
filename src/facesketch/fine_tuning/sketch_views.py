"""Random views of an `Example`, as the sketch guide is shown them.

Images are float32, from 0 to 1. As in `augment`, the range of a random draw stands beside the draw.
"""

import cv2
import numpy as np
from numpy.random import Generator

from facesketch.faces.frame import EYE_DISTANCE, HEIGHT, WIDTH, Transform
from facesketch.faces.morph import pixel_grid, sample
from facesketch.fine_tuning import augment
from facesketch.fine_tuning.sketch_examples import Example
from facesketch.inputs.images import to_bytes, to_grey, to_rgb
from facesketch.portrait.filters import eroded, structure_tensor
from facesketch.portrait.guide import NEUTRAL, PADDED, photo_input, skin_colour

_GRID = pixel_grid(*PADDED[::-1])
# In frame pixels.
_NOSE = np.array([WIDTH / 2, 150.0])
_WIDEST_ROW, _HEAD_RADIUS = 140, 80
# The hollows beside the nose, of the eye, the neck and the temple: across, down, width and height.
_HOLLOWS = ((15, 150, 8, 18), (24, 119, 16, 9), (15, 225, 30, 12), (42, 88, 14, 20))
_FEATURE_SIDE = 15  # holes in the skin that are narrower than this are features, and not hair
_STROKE_SIGMA, _TENSOR_SIGMA = 1.5, 2.5

# The shares of the views that get each change.
_LOOSE_CROP, _FAIR_HAIR, _DARK_SKIN, _CLUTTER = 0.5, 0.1, 0.17, 0.55
_UNEVEN_LIGHT, _HARSH_LIGHT, _BAD_EXPOSURE = 0.36, 0.26, 0.7

_LOOSE_WEIGHT = 0.3  # of the artist's own sketch in a loose crop, where their habits hardly hold
_DARKEST_SKIN = np.array([0.62, 0.7, 0.72])  # the shares of red, green and blue that it loses
_DARK_SKIN_GAMMA = 0.6  # that is added, since dark skin shows more contrast
_DEEPEST_SHADING, _SHADING_LIMITS = 0.34, (0.2, 1.4)  # a share of the paper's white, and factors
_FAIR_GAMMA, _FAIR_LIGHTENING = 0.55, 0.64  # of fair hair's strands, and of its sketch
_TENSOR_NOISE = 2e-4  # a gradient energy that counts as no stroke


def training_view(rng: Generator, example: Example) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An everyday-looking 4×H×W input, the 5×H×W planes wanted of it, and their 5×H×W weights."""
    loose = rng.random() < _LOOSE_CROP
    photo, sketch, registered, matte, skin, known = _random_crop(rng, example, loose)
    if example.faithful and (change := rng.random()) < _FAIR_HAIR:
        face = cv2.morphologyEx(skin, cv2.MORPH_CLOSE, np.ones((_FEATURE_SIDE, _FEATURE_SIDE)))
        hair = matte * (1 - face)
        photo, sketch, registered = _fair_haired(rng, photo, [sketch, registered], hair)
    elif example.faithful and change < _FAIR_HAIR + _DARK_SKIN:
        depth = rng.uniform(0.3, 1)
        sketch, registered = (shaded(one, photo, skin, depth) for one in (sketch, registered))
        photo = _dark_skinned(photo, skin, depth)
    if rng.random() < _CLUTTER:
        photo = _before_clutter(rng, photo, matte)
    if (light := rng.random()) < _UNEVEN_LIGHT:
        photo = augment.relight(rng, photo.clip(0, 1))
    elif light < _UNEVEN_LIGHT + _HARSH_LIGHT:
        photo = _harsh_light(rng, photo.clip(0, 1), skin)
    if rng.random() < _BAD_EXPOSURE:
        photo = augment.badly_exposed(rng, photo)
    faithful = known * example.faithful * (_LOOSE_WEIGHT if loose else 1)
    by_an_artist = known * (not example.model_drawn)
    return (
        photo_input(to_bytes(photo * 255)),
        np.stack([registered, sketch, matte, *direction_target(registered)]),
        np.stack([known, faithful, known, by_an_artist, by_an_artist]),
    )


def direction_target(sketch: np.ndarray) -> np.ndarray:
    """2×H×W: the doubled angles of a sketch's strokes, about `NEUTRAL` as the guide gives them."""
    strokes = sketch - cv2.GaussianBlur(sketch, (0, 0), _STROKE_SIGMA)
    *doubled, energy = structure_tensor(strokes, _TENSOR_SIGMA)
    return NEUTRAL + np.array(doubled) / (2 * energy + _TENSOR_NOISE)


def shaded(sketch: np.ndarray, photo: np.ndarray, skin: np.ndarray, depth: float) -> np.ndarray:
    """The sketch with its skin shaded to a `depth` from 0 to 1, sparing the photo's highlights."""
    grey = to_grey(photo)
    relative = grey / ((grey * skin).sum() / (skin.sum() + 1) + 0.01)
    return sketch * (1 - _DEEPEST_SHADING * depth * skin * np.clip(2 - relative, *_SHADING_LIMITS))


def _random_crop(rng: Generator, example: Example, loose: bool) -> list[np.ndarray]:
    """The example's six images through one warp. A `loose` one strays further from the frame."""
    angle = rng.normal(0, 1 + 3 * loose)
    scale = np.exp(rng.normal(-0.08 * loose, 0.015 + 0.1 * loose))
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), angle, 1 / scale)
    matrix[:, 2] += rng.normal(0, 0.7 + 4 * loose, 2)
    if rng.random() < 0.5:
        matrix = Transform(np.array([[-1.0, 0, WIDTH], [0, 1, 0]])).then(Transform(matrix)).matrix
    matrix[:, 2] += (np.array(example.matte.shape[::-1]) - [WIDTH, HEIGHT]) / 2
    field = augment.bend(rng, _GRID, _NOSE, EYE_DISTANCE, rng.uniform(0, 0.02 + 0.04 * loose))
    lookup = cv2.transform(_GRID + field, matrix)
    others = np.dstack([example.sketch, example.registered, example.matte, example.skin])
    known = cv2.remap(example.known, lookup, lookup[:0], cv2.INTER_NEAREST)
    images = [sample(to_rgb(example.photo), lookup), *cv2.split(sample(others, lookup)), known]
    return [image * np.float32(1 / 255) for image in images]


def _fair_haired(
    rng: Generator, photo: np.ndarray, sketches: list[np.ndarray], hair: np.ndarray
) -> list[np.ndarray]:
    """The photo and its sketches with whatever is dark in `hair` turned blond, red or grey."""
    grey, skin = to_grey(photo), skin_colour(photo * 255) / 255
    # All that is below half of the skin's level counts, and nothing above three quarters.
    hair = hair * np.clip(
        3 - cv2.GaussianBlur(grey, (0, 0), _STROKE_SIGMA) * (4 / skin.mean()), 0, 1
    )
    strands = (grey + 0.03) / ((grey * hair).sum() / (hair.sum() + 1) + 0.03)
    fairness, gold = rng.uniform(0.55, 1), rng.uniform(0, 1) * np.array([0.3, 0, -0.4])
    fair = strands[..., None] ** _FAIR_GAMMA * np.float32(fairness * skin.mean() * (1 + gold))
    lift = hair * _FAIR_LIGHTENING * fairness
    lighter = (one + (1 - cv2.GaussianBlur(one, (0, 0), _STROKE_SIGMA)) * lift for one in sketches)
    return [one.clip(0, 1) for one in (photo + hair[..., None] * (fair - photo), *lighter)]


def _dark_skinned(photo: np.ndarray, skin: np.ndarray, depth: float) -> np.ndarray:
    brown = np.float32(1 - depth * _DARKEST_SKIN)
    relative = photo / (skin_colour(photo * 255) / 255)
    darker = photo * brown * relative ** (_DARK_SKIN_GAMMA * depth)
    return photo + skin[..., None] * (darker - photo)


def _before_clutter(rng: Generator, photo: np.ndarray, matte: np.ndarray) -> np.ndarray:
    background = augment.clutter(rng, photo.shape)
    if rng.random() < 0.6:
        background = cv2.GaussianBlur(background, (0, 0), rng.uniform(0.7, 4))
    # Cut inside the matte, or the studio's colour would outline every head.
    inside = cv2.GaussianBlur(eroded(matte, 3), (0, 0), rng.uniform(0.5, 1.2))
    return background + inside[..., None] * (photo - background)


def _harsh_light(rng: Generator, photo: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """One lamp at the side: the far temple, cheek, eye socket and neck fall into deep shadow."""
    x, y = (_GRID[..., 0] - WIDTH / 2) * np.float32(rng.choice([-1, 1])), _GRID[..., 1]
    # The shadow's edge curves with the skull.
    curve = rng.uniform(0, 25) * ((y - _WIDEST_ROW) / _HEAD_RADIUS) ** 2
    away = (x + curve - rng.uniform(-5, 50)) / rng.uniform(7, 30)
    away += augment.smooth_noise(rng, skin.shape, rng.integers(6, 16)) * rng.uniform(0.1, 0.7)
    for across, down, wide, tall in _HOLLOWS:
        away += rng.uniform(0, 2) * np.exp(-(((x - across) / wide) ** 2) - ((y - down) / tall) ** 2)
    reach = np.maximum(cv2.GaussianBlur(skin, (0, 0), 3), rng.uniform(0.3, 1))
    light = (1 - rng.uniform(0.65, 0.96) * reach * (0.5 + 0.5 * np.tanh(away)))[..., None]
    warmth = np.float32(1 + rng.uniform(0, 0.25) * np.array([-0.5, 0, 1]))
    return (photo * light.astype(np.float32) ** warmth - rng.uniform(0, 0.04)).astype(np.float32)
