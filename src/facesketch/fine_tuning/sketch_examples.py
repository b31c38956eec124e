"""Training examples for the guides, and their random variations."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from facesketch.faces.frame import HEIGHT, WIDTH, Transform
from facesketch.faces.landmarks import COUNT, MIDLINE, PAIRS
from facesketch.faces.morph import flow_between, pixel_grid, sample
from facesketch.fine_tuning import augment
from facesketch.inputs.images import to_bytes, to_grey, to_rgb
from facesketch.portrait.filters import structure_tensor
from facesketch.portrait.guide import (
    NEUTRAL,
    PADDED,
    photo_input,
    skin_colour,
)

_GRID = pixel_grid(*PADDED[::-1])
_NOSE = np.array([WIDTH / 2, 150.0])
# Beside the nose, the eye socket, the neck and the temple: across, down, width and height.
_HOLLOWS = ((15, 150, 8, 18), (24, 119, 16, 9), (15, 225, 30, 12), (42, 88, 14, 20))


@dataclass
class Example:
    """A pair on a canvas that holds the frame at its centre. All images are uint8."""

    photo: np.ndarray
    sketch: np.ndarray  # as the artist drew it
    fitted: np.ndarray  # bent onto the photo's shapes
    matte: np.ndarray
    skin: np.ndarray
    known: np.ndarray  # where the canvas is inside both pictures
    faithful: bool = True  # the artist kept close to the photo's shapes
    model_drawn: bool = False
    unfitted: np.ndarray | None = None  # where `refit` starts from, if not `sketch`

    def refit(self, lines: np.ndarray) -> None:
        """Bend the sketch onto `lines`, a network's drawing of the photo."""
        start = self.sketch if self.unfitted is None else self.unfitted
        grid = pixel_grid(*start.shape[::-1])
        self.fitted = sample(start, grid + flow_between(lines, start, 3.0))


def skin_mask(photo: np.ndarray, shape: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """Roughly the skin: what has the cheeks' hue and is not much darker, less the eyes."""

    def pair(name: str) -> np.ndarray:
        return shape[2 * PAIRS.index(name) :][:2]

    eyes = shape[:2].mean(axis=0)
    x, y = eyes.astype(int)
    smooth = np.log(cv2.GaussianBlur(to_rgb(photo), (0, 0), 1.2) + np.float32(12))
    ratio = smooth - np.median(smooth[y + 10 : y + 35, x - 30 : x + 30], axis=(0, 1))
    light = ratio.mean(axis=2)
    hue = np.linalg.norm(ratio - light[..., None], axis=2)
    chin = shape[COUNT - len(MIDLINE) + MIDLINE.index("chin")]
    region = np.zeros(matte.shape, np.float32)
    cv2.ellipse(region, (x, y), (62, int(chin[1] - y) - 12), 0, 0, 360, 1, -1)
    cv2.rectangle(region, (x - 48, y), (x + 48, len(region)), 1, -1)
    mask = cv2.GaussianBlur(region, (0, 0), 5) * np.clip(2.5 - hue * 6, 0, 1)
    mask *= np.clip(2.2 + light * 1.8, 0, 1)
    face = np.zeros_like(region)
    outline = np.vstack([shape[2 * PAIRS.index("temple") :], pair("brow top")])
    cv2.fillConvexPoly(face, cv2.convexHull(outline.astype(np.int32)), 1)
    mask = np.maximum(mask, cv2.GaussianBlur(face, (0, 0), 2))
    for side in range(2):
        eye = [pair(name)[side] for name in ("eye outer", "upper lid", "eye inner", "lower lid")]
        cv2.fillConvexPoly(mask, np.rint(eye).astype(np.int32), 0.25)
    return (cv2.GaussianBlur(mask, (0, 0), 0.8) * matte).astype(np.uint8)


def shaded(sketch: np.ndarray, photo: np.ndarray, skin: np.ndarray, depth: float) -> np.ndarray:
    """Tone laid over the skin, sparing the highlights. `depth` is 0 to 1; images are floats."""
    grey = to_grey(photo)
    relative = grey / ((grey * skin).sum() / (skin.sum() + 1) + 0.01)
    return sketch * (1 - 0.34 * depth * skin * np.clip(2 - relative, 0.2, 1.4))


def random_view(rng: Generator, example: Example, wild: bool) -> list[np.ndarray]:
    """The example's images through one random crop, as floats."""
    angle, scale = rng.normal(0, 1 + 3 * wild), np.exp(rng.normal(-0.08 * wild, 0.015 + 0.1 * wild))
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), angle, 1 / scale)
    matrix[:, 2] += rng.normal(0, 0.7 + 4 * wild, 2)
    if rng.random() < 0.5:
        matrix = Transform(np.array([[-1.0, 0, WIDTH], [0, 1, 0]])).then(Transform(matrix)).matrix
    matrix[:, 2] += (np.array(example.matte.shape[::-1]) - [WIDTH, HEIGHT]) / 2
    field = augment.bend(rng, _GRID, _NOSE, 50, rng.uniform(0, 0.02 + 0.04 * wild))
    lookup = cv2.transform(_GRID + field, matrix)
    others = np.dstack([example.sketch, example.fitted, example.matte, example.skin])
    known = cv2.remap(example.known, lookup, lookup[:0], cv2.INTER_NEAREST)
    images = [sample(to_rgb(example.photo), lookup), *cv2.split(sample(others, lookup)), known]
    return [image * np.float32(1 / 255) for image in images]


def _harsh_light(rng: Generator, photo: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """One lamp at the side: the far temple, cheek, eye socket and neck fall into deep shadow."""
    x, y = (_GRID[..., 0] - WIDTH / 2) * np.float32(rng.choice([-1, 1])), _GRID[..., 1]
    # The shadow's edge curves with the skull.
    curve = rng.uniform(0, 25) * ((y - 140) / 80) ** 2
    away = (x + curve - rng.uniform(-5, 50)) / rng.uniform(7, 30)
    away += augment.smooth_noise(rng, skin.shape, rng.integers(6, 16)) * rng.uniform(0.1, 0.7)
    for across, down, wide, tall in _HOLLOWS:
        away += rng.uniform(0, 2) * np.exp(-(((x - across) / wide) ** 2) - ((y - down) / tall) ** 2)
    reach = np.maximum(cv2.GaussianBlur(skin, (0, 0), 3), rng.uniform(0.3, 1))
    light = (1 - rng.uniform(0.65, 0.96) * reach * (0.5 + 0.5 * np.tanh(away)))[..., None]
    warmth = np.float32(1 + rng.uniform(0, 0.25) * np.array([-0.5, 0, 1]))
    return (photo * light.astype(np.float32) ** warmth - rng.uniform(0, 0.04)).astype(np.float32)


def _fair_haired(
    rng: Generator, photo: np.ndarray, sketches: list[np.ndarray], hair: np.ndarray
) -> list[np.ndarray]:
    """The photo and its sketches with whatever is dark in `hair` turned blond, red or grey."""
    grey, skin = to_grey(photo), skin_colour(photo * 255) / 255
    hair = hair * np.clip(3 - cv2.GaussianBlur(grey, (0, 0), 1.5) * (4 / skin.mean()), 0, 1)
    strands = (grey + 0.03) / ((grey * hair).sum() / (hair.sum() + 1) + 0.03)
    fairness, gold = rng.uniform(0.55, 1), rng.uniform(0, 1) * np.array([0.3, 0, -0.4])
    fair = strands[..., None] ** 0.55 * np.float32(fairness * skin.mean() * (1 + gold))
    lift = hair * 0.64 * fairness
    lighter = (one + (1 - cv2.GaussianBlur(one, (0, 0), 1.5)) * lift for one in sketches)
    return [one.clip(0, 1) for one in (photo + hair[..., None] * (fair - photo), *lighter)]


def stroke_direction(sketch: np.ndarray) -> np.ndarray:
    """The way that the strokes run, as the guide gives it."""
    *lean, energy = structure_tensor(sketch - cv2.GaussianBlur(sketch, (0, 0), 1.5), 2.5)
    return NEUTRAL + np.array(lean) / (2 * energy + 2e-4)


def _bytes(image: np.ndarray) -> np.ndarray:
    return to_bytes(image * 255)


def badly_exposed(rng: Generator, photo: np.ndarray) -> np.ndarray:
    """With another saturation, contrast, exposure and tint, and by a worse camera."""
    grey = to_grey(photo)[..., None]
    saturation = rng.uniform(0.5, 1.3) * (rng.random() > 0.2)
    photo = (grey + saturation * (photo - grey)).clip(0, 1) ** float(np.exp(rng.normal(0, 0.2)))
    gain = np.exp(rng.normal(-0.2, 0.25) + rng.normal(0, 0.06, 3) * saturation)
    return augment.degrade(rng, photo * gain.astype(np.float32), 1.3)


def vary_for_sketch(rng: Generator, example: Example) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An everyday-looking input, the planes wanted of it, and each pixel's weight in each."""
    wild = rng.random() < 0.5
    photo, sketch, fitted, matte, skin, known = random_view(rng, example, wild)
    if example.faithful and (change := rng.random()) < 0.1:
        hair = matte * (1 - cv2.morphologyEx(skin, cv2.MORPH_CLOSE, np.ones((15, 15))))
        photo, sketch, fitted = _fair_haired(rng, photo, [sketch, fitted], hair)
    elif example.faithful and change < 0.27:
        depth = rng.uniform(0.3, 1)
        sketch, fitted = (shaded(one, photo, skin, depth) for one in (sketch, fitted))
        brown = np.float32(1 - depth * np.array([0.62, 0.7, 0.72]))
        darker = photo * brown * (photo / (skin_colour(photo * 255) / 255)) ** (0.6 * depth)
        photo = photo + skin[..., None] * (darker - photo)
    if rng.random() < 0.55:
        background = augment.clutter(rng, photo.shape)
        if rng.random() < 0.6:
            background = cv2.GaussianBlur(background, (0, 0), rng.uniform(0.7, 4))
        # Cut inside the matte, or the studio's colour would outline every head.
        inside = cv2.GaussianBlur(cv2.erode(matte, np.ones((3, 3))), (0, 0), rng.uniform(0.5, 1.2))
        photo = background + inside[..., None] * (photo - background)
    if (light := rng.random()) < 0.36:
        photo = augment.relight(rng, photo.clip(0, 1))
    elif light < 0.62:
        photo = _harsh_light(rng, photo.clip(0, 1), skin)
    if rng.random() < 0.7:
        photo = badly_exposed(rng, photo)
    faithful, real = (
        known * example.faithful * (0.3 if wild else 1),
        known * (not example.model_drawn),
    )
    weights = np.stack([known, faithful, known, real, real])
    return (
        photo_input(_bytes(photo)),
        np.stack([fitted, sketch, matte, *stroke_direction(fitted)]),
        weights,
    )
