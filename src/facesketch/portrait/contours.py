"""Where an artist would put lines."""

import cv2
import numpy as np

from facesketch.faces.frame import Transform
from facesketch.faces.parser import Region
from facesketch.faces.regions import Person, Regions
from facesketch.portrait import guide
from facesketch.portrait.filters import blur, mix, ramp, resized
from facesketch.portrait.strokes import Strokes
from facesketch.portrait.tracing import ridges

_GUIDE_EYE_DISTANCE = 68  # pixels, at which the guide draws a face best
_SMALLEST_EYE_DISTANCE = 46  # pixels; the guide is run again on a face that it saw smaller
_MOST_PIXELS = 560**2  # of the page, as the guide sees it
_HEAD_BOX = np.array([[-2.0, -2.2], [2.0, 2.5]])  # eye distances; what that second run sees
_HEAD_FADE = 0.1, 0.4  # values of a Hann window, between which that run fades in
_ARTIST_WEIGHTS = np.array([0.45, 0.2, 0.35], np.float32)  # of light line, pen and pencil

# Each pair below is the start and the end of a `ramp`.
_LINE_WIDTHS_PER_EYE_DISTANCE, _THINNEST_LINE = 60, 0.8  # the latter is in pixels
_SURELY_PERSON, _OUTLINE = (0.7, 0.9), (0.45, 0.65)  # of the parser's probability
_NEAR_PERSON, _NEAR_SOLID = (0.03, 0.22), (0.1, 0.4)  # of a blurred mask
_HAIR_SOFTNESS = 0.6  # the share by which hair counts for less as a solid thing to outline
_OUTLINE_DARKNESS = 0.3
_ALREADY_DRAWN = 0.08, 0.2  # of the guide's darkness, where no outline need be added
_TRACED_EYE_DISTANCE, _MOST_ZOOM = 110, 2  # pixels, and times
_RIDGE_START, _RIDGE_STOP = 0.1, 0.04  # the darkness at which a line is begun, and ended


def _run_guide(person: Person, to_view: Transform, size: tuple[int, int]) -> np.ndarray:
    """H×W×3: the darkness of the lines, and the cosine and sine of twice the strokes' angle."""
    photo = person.view(to_view, size)
    planes = guide.sketch_planes(guide.builtin_guide(), guide.photo_input(photo, person.skin))
    darkness = 1 - np.tensordot(_ARTIST_WEIGHTS, planes.artists, 1)
    return cv2.merge([darkness, *planes.direction])


def guide_planes(people: list[Person], to_page: Transform, size: tuple[int, int]) -> np.ndarray:
    """H×W×3 for a page of `size`: the guide's line darkness and its doubled stroke angles.

    The first of `people` has the largest face.
    """
    scales = [person.eye_distance(to_page) / _GUIDE_EYE_DISTANCE for person in people]
    shrink = max(scales[0], (size[0] * size[1] / _MOST_PIXELS) ** 0.5)
    small = max(round(size[0] / shrink), 1), max(round(size[1] / shrink), 1)
    to_small = Transform.between(size, small)
    page = cv2.resize(
        _run_guide(people[0], to_page.then(to_small), small), size, interpolation=cv2.INTER_CUBIC
    )
    for person, scale in zip(people, scales, strict=True):
        if scale * _GUIDE_EYE_DISTANCE / shrink >= _SMALLEST_EYE_DISTANCE:
            continue
        # The crop keeps the page's axes, so that the strokes' angles need no turning.
        corner = to_page(person.eyes.mean(axis=0)) + _HEAD_BOX[0] * _GUIDE_EYE_DISTANCE * scale
        to_head = Transform.shift(*-corner).then(Transform.resize(1 / scale))
        width, height = ((_HEAD_BOX[1] - _HEAD_BOX[0]) * _GUIDE_EYE_DISTANCE).astype(int).tolist()
        head = _run_guide(person, to_page.then(to_head), (width, height))
        part, onto, part_size = to_head.inverse.window((width, height), size)
        if min(part_size):
            share = ramp(cv2.createHanningWindow((width, height), cv2.CV_32F), *_HEAD_FADE)
            share = onto.warp(share, part_size, fill=0).clip(0, 1)[..., None]
            page[part] = mix(page[part], onto.warp(head, part_size), share)
    return page


def contours(darkness: np.ndarray, regions: Regions, eye_distance: float) -> Strokes:
    """The centre lines of the guide's H×W `darkness`, and the person's outline where it has none.

    `regions` has the same size, and `eye_distance` and the strokes are in its pixels.
    """
    sigma = max(eye_distance / _LINE_WIDTHS_PER_EYE_DISTANCE, _THINNEST_LINE)
    person = ramp(regions.person, *_SURELY_PERSON)
    near = ramp(blur(person, 2 * sigma), *_NEAR_PERSON)
    solid = person * (1 - _HAIR_SOFTNESS * regions.of(Region.HAIR))
    edge = blur(ramp(regions.person, *_OUTLINE), sigma)
    edge = np.square(4 * edge * (1 - edge)) * ramp(blur(solid, 2 * sigma), *_NEAR_SOLID)
    undrawn = 1 - ramp(blur(darkness, sigma), *_ALREADY_DRAWN)
    darkness = np.maximum(darkness * near, _OUTLINE_DARKNESS * edge * undrawn)

    zoom = min(_TRACED_EYE_DISTANCE / eye_distance, _MOST_ZOOM)
    size = round(darkness.shape[1] * zoom), round(darkness.shape[0] * zoom)
    back = Transform.between(size, darkness.shape[::-1])
    return ridges(resized(darkness, size), _RIDGE_START, _RIDGE_STOP).moved(back)
