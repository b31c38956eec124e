"""The photo guide's guess, brought to one style's colours and background."""

import cv2
import numpy as np

from facesketch import assets
from facesketch.execution.threads import each
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.inputs.images import to_bytes, to_grey, to_rgb
from facesketch.portrait.guide import near_person, network_of, skin_colour, spread_over
from facesketch.portrait.photos.head import SKIN_LEVEL, cleaned, guide_outputs
from facesketch.synthesis.direction import Direction

FILE = assets.FOLDER / "guide-photo.onnx"
_COARSE = (WIDTH // 10, HEIGHT // 10)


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
    return float(skin_colour(to_rgb(sketch)).mean())


def learn_studio(direction: Direction) -> None:
    chosen = spread_over(len(direction.photos))
    photos, sketches = direction.photos[chosen], [*map(cleaned, direction.sketches[chosen])]
    planes = each(lambda sketch: studio_planes(sketch, direction), sketches)
    shadings = np.array([_shading(sketch) for sketch in sketches])
    direction.learnt.update(_studio(planes, [to_rgb(photo) for photo in photos], shadings))


def _studio(
    planes: list[np.ndarray], photos: list[np.ndarray], shadings: np.ndarray
) -> dict[str, np.ndarray]:
    """This style's background, and its colours for a lightly and a heavily shaded face."""
    people = np.array([_person(one) for one in planes])
    pixels, skins = np.array(photos, np.float32), np.array([skin_colour(one) for one in photos])

    def coarse(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, _COARSE, interpolation=cv2.INTER_AREA)

    hidden = np.array([coarse(one[..., 3]) for one in people])[..., None] > 0.05
    walls = np.ma.array([*map(coarse, pixels)], mask=hidden.repeat(3, axis=3))
    # Behind the heads little or nothing was seen, so there the wall's overall colour shows through.
    overall = np.ma.median(walls.reshape(-1, 3), axis=0).filled(200)
    seen = (~hidden).mean(axis=0)
    background = overall + seen * (np.ma.median(walls, axis=0).filled(0) - overall)

    inside = people[:, ::3, ::3, 3] > 0.95
    ours, theirs = people[:, ::3, ::3][inside], (pixels / skins[:, None, None])[:, ::3, ::3][inside]
    plain, pull = np.eye(4, 3) / SKIN_LEVEL, np.eye(4) * (0.01 * len(ours) + 1)
    colour = np.linalg.solve(ours.T @ ours + pull, ours.T @ theirs + pull @ plain)

    ends, centred = np.array([shadings.min(), shadings.max() + 1]), shadings - shadings.mean()
    slope = centred @ skins / (centred @ centred + 50 * len(centred))
    found = {
        "background": background,
        "colour": colour,
        "shading": ends,
        "skins": skins.mean(axis=0) + np.outer(ends - shadings.mean(), slope),
    }
    return {name: array.astype(np.float32) for name, array in found.items()}
