"""Adapting the photo guide's prediction to the colours and background of one style's photos."""

import cv2
import numpy as np

from facesketch import assets
from facesketch.execution.threads import each
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.inputs.images import to_bytes, to_grey, to_rgb
from facesketch.portrait.guide import near_person, network_of, predict, skin_colour, spread_over
from facesketch.portrait.photos.head import SKIN_LEVEL, WALL, cleaned, guide_outputs, sketch_input
from facesketch.synthesis.direction import Direction

FILE = assets.FOLDER / "guide-photo.onnx"
_COARSE = (WIDTH // 10, HEIGHT // 10)
_MOST_PREDICTED = 16  # pairs that the guide is run on; 48 drew validation faces about as well
_OUTSIDE, _INSIDE = 0.05, 0.95  # the matte where a pixel is surely background, or surely not
_COLOUR_RIDGE = 0.01  # for each pixel fitted
_SHADING_NOISE = 50  # the variance of a sketch's shading that says nothing of the skin


def has_studio(direction: Direction) -> bool:
    """Whether the style learnt an artist's own photos. The built-in one, of nobody's, did not."""
    return "skins" in direction.learnt


def studio_planes(sketch: np.ndarray, direction: Direction) -> np.ndarray:
    """4×H×W: the red, green, blue and matte that the style's guide gives a `cleaned` sketch."""
    return guide_outputs(network_of(direction), sketch)[0]


def guess_photo(image: np.ndarray, direction: Direction) -> np.ndarray:
    """This style's probable photo of a `cleaned` sketch, without its grain."""
    planes, learnt = studio_planes(image, direction), direction.learnt
    person = _person(planes) * near_person(planes[3])[..., None]
    skin = np.interp(_shading(image), learnt["shading"], [0, 1])
    colour = learnt["skins"][0] + np.float32(skin) * (learnt["skins"][1] - learnt["skins"][0])
    background = cv2.resize(learnt["background"], (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    photo = to_bytes(person @ learnt["colour"] * colour + (1 - person[..., 3:]) * background)
    return photo if direction.photos.ndim == 4 else to_grey(photo)


def _person(planes: np.ndarray) -> np.ndarray:
    """H×W×4: the predicted colours with the background taken out, and the matte."""
    matte = planes[3].clip(0, 1)
    return np.dstack([*(planes[:3] - SKIN_LEVEL * (1 - matte)), matte])


def _shading(sketch: np.ndarray) -> float:
    """The grey level that a cleaned sketch gives the cheeks and nose."""
    return float(skin_colour(to_rgb(sketch)).mean())


def learn_studio(direction: Direction) -> None:
    """Learn the background, the colours and the skin tones of a style's photos."""
    chosen = spread_over(len(direction.photos))
    photos = np.array([to_rgb(photo) for photo in direction.photos[chosen]])
    sketches = each(cleaned, direction.sketches[chosen])
    skins = np.array([skin_colour(photo) for photo in photos])
    few, network = spread_over(len(chosen), _MOST_PREDICTED), network_of(direction)
    people = np.array(each(lambda n: _person(predict(network, sketch_input(sketches[n]))), few))
    found = {
        "background": _background(photos[few], people[..., 3]),
        "colour": _colour_map(people, photos[few] / skins[few, None, None]),
        **_skin_by_shading(skins, np.array([_shading(sketch) for sketch in sketches])),
    }
    direction.learnt.update({name: array.astype(np.float32) for name, array in found.items()})


def _background(photos: np.ndarray, mattes: np.ndarray) -> np.ndarray:
    """25×20×3: the median colour of the photos, at each place where no person is."""

    def coarse(images: np.ndarray) -> np.ndarray:
        return np.array([cv2.resize(one, _COARSE, interpolation=cv2.INTER_AREA) for one in images])

    hidden = coarse(mattes)[..., None] > _OUTSIDE
    walls = np.ma.array(coarse(photos.astype(np.float32)), mask=hidden.repeat(3, axis=3))
    # Behind the heads little or nothing was seen, so there the wall's overall colour shows through.
    overall = np.ma.median(walls.reshape(-1, 3), axis=0).filled(255 * WALL)
    seen = (~hidden).mean(axis=0)
    return overall + seen * (np.ma.median(walls, axis=0).filled(0) - overall)


def _colour_map(people: np.ndarray, relative: np.ndarray) -> np.ndarray:
    """4×3: a ridge regression from `_person`'s planes to the photos' colours over their skins'."""
    sampled = np.s_[:, ::3, ::3]
    inside = people[sampled][..., 3] > _INSIDE
    ours, theirs = people[sampled][inside], relative[sampled][inside]
    unchanged, ridge = np.eye(4, 3) / SKIN_LEVEL, np.eye(4) * (_COLOUR_RIDGE * len(ours) + 1)
    return np.linalg.solve(ours.T @ ours + ridge, ours.T @ theirs + ridge @ unchanged)


def _skin_by_shading(skins: np.ndarray, shadings: np.ndarray) -> dict[str, np.ndarray]:
    """A regression line, as its two ends: the least and most `_shading`, and their RGB skins."""
    ends, centred = np.array([shadings.min(), shadings.max() + 1]), shadings - shadings.mean()
    slope = centred @ skins / (centred @ centred + _SHADING_NOISE * len(centred))
    return {"shading": ends, "skins": skins.mean(axis=0) + np.outer(ends - shadings.mean(), slope)}
