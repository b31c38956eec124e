"""Where an artist would put lines, and which way the strokes between them run."""

import cv2
import numpy as np

from facesketch.faces.frame import Transform
from facesketch.faces.parser import Region
from facesketch.faces.regions import Person, Regions
from facesketch.portrait import guide
from facesketch.portrait.filters import blur, mix, ramp, resized, structure_tensor, unit_vectors
from facesketch.portrait.strokes import Strokes
from facesketch.portrait.tracing import ridges

_EYE_DISTANCE = 68  # pixels, at which the guide draws a face best
_SMALLEST_EYE_DISTANCE = 46  # a face that the page shows the guide smaller gets a look of its own
_MOST_PIXELS = 560**2  # of the page, as the guide sees it
_HEAD = np.array([[-2.0, -2.2], [2.0, 2.5]])  # in eye distances
_ARTISTS = np.array([0.45, 0.2, 0.35], np.float32)  # the weights of light line, pen and pencil
_TRACED_AT = 110  # pixels between the eyes
_START, _STOP = 0.1, 0.04  # the heights of a ridge at which a line is begun, and given up


def _seen(person: Person, to_view: Transform, size: tuple[int, int]) -> np.ndarray:
    """H×W×3: the darkness of the lines, and the cosine and sine of twice the strokes' angle."""
    photo = person.view(to_view, size)
    planes = guide.sketch_planes(guide.builtin_guide(), guide.photo_input(photo, person.skin))
    darkness = 1 - np.tensordot(_ARTISTS, planes.artists, 1)
    return cv2.merge([darkness, *planes.direction])


def guide_planes(people: list[Person], to_page: Transform, size: tuple[int, int]) -> np.ndarray:
    """What `_seen` gives, for a page. The first person has the largest face."""
    scales = [person.eye_distance(to_page) / _EYE_DISTANCE for person in people]
    shrink = max(scales[0], (size[0] * size[1] / _MOST_PIXELS) ** 0.5)
    small = max(round(size[0] / shrink), 1), max(round(size[1] / shrink), 1)
    to_small = Transform.between(size, small)
    page = cv2.resize(
        _seen(people[0], to_page.then(to_small), small), size, interpolation=cv2.INTER_CUBIC
    )
    for person, scale in zip(people, scales, strict=True):
        if scale * _EYE_DISTANCE / shrink >= _SMALLEST_EYE_DISTANCE:
            continue
        # As the page is turned, so that the angles hold.
        middle = to_page(person.eyes.mean(axis=0)) + _HEAD[0] * _EYE_DISTANCE * scale
        to_head = Transform.shift(*-middle).then(Transform.resize(1 / scale))
        width, height = ((_HEAD[1] - _HEAD[0]) * _EYE_DISTANCE).astype(int).tolist()
        head = _seen(person, to_page.then(to_head), (width, height))
        part, onto, reach = to_head.inverse.window((width, height), size)
        if min(reach):
            share = ramp(cv2.createHanningWindow((width, height), cv2.CV_32F), 0.1, 0.4)
            share = onto.warp(share, reach, fill=0).clip(0, 1)[..., None]
            page[part] = mix(page[part], onto.warp(head, reach), share)
    return page


def contours(darkness: np.ndarray, regions: Regions, eye_distance: float) -> Strokes:
    """The centre lines of the guide's `darkness`, and of the outlines that it left open."""
    sigma = max(eye_distance / 60, 0.8)
    sure = ramp(regions.person, 0.7, 0.9)
    near = ramp(blur(sure, 2 * sigma), 0.03, 0.22)
    edge = blur(ramp(regions.person, 0.45, 0.65), sigma)
    not_hair = ramp(blur(sure * (1 - 0.6 * regions.of(Region.HAIR)), 2 * sigma), 0.1, 0.4)
    edge = np.square(4 * edge * (1 - edge)) * not_hair
    darkness = np.maximum(
        darkness * near, 0.3 * edge * (1 - ramp(blur(darkness, sigma), 0.08, 0.2))
    )
    zoom = min(_TRACED_AT / eye_distance, 2)
    size = round(darkness.shape[1] * zoom), round(darkness.shape[0] * zoom)
    back = Transform.between(size, darkness.shape[::-1])
    return ridges(resized(darkness, size), _START, _STOP).moved(back)


def stroke_direction(
    tone: np.ndarray, guessed: np.ndarray, regions: Regions, eye_distance: float
) -> np.ndarray:
    """Unit vectors along the strands and folds of `tone`. Where it has none, as in black hair, they
    follow the guide's `guessed` doubled angles and the hair's outline."""
    fine = tone - blur(tone, max(0.025 * eye_distance, 1))
    seen = structure_tensor(fine, 0.035 * eye_distance)
    doubled = seen[:2] / (seen[2] + np.float32(3e-4))
    # Cropped hair has no strands, only specks that point every way, so it takes the wider flow.
    wider = np.array([blur(part, 0.15 * eye_distance) for part in doubled])
    doubled = doubled * ramp(cv2.magnitude(*doubled), 0.2, 0.7) + wider
    outline = structure_tensor(blur(regions.of(Region.HAIR), 1), 0.25 * eye_distance)
    doubled += 0.2 * outline[:2] / (outline[2] + np.float32(1e-5)) + 1.5 * guessed
    return unit_vectors(np.array([blur(part, 0.03 * eye_distance) for part in doubled]))
