"""Which part of a photo goes on the page, and where the drawing fades out."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from facesketch.faces.frame import Transform, corners_of
from facesketch.faces.morph import pixel_grid
from facesketch.faces.parser import HEAD, Region
from facesketch.faces.regions import OF_THE_FACE, Person, Regions
from facesketch.portrait.filters import blur, mix, ramp

# Lengths in eye distances. Heights are measured down from the eyes.
_HEADROOM = 0.3  # the paper left above and beside the hair
_SMALLEST_HEAD = np.array([[-1.3, -1.5], [1.3, 2.0]])  # top left and bottom right
_CHIN = 1.5  # hair below this may run off the page
_NECK, _SHOULDERS = 2.0, 3.0  # where the fading may begin, and where a head and shoulders end
_FADE, _SHOULDER_FADE = 0.5, 0.9  # over which the drawing fades at the photo's edge, and below
_TOUCHING = 0.1  # a head this near the photo's top is taken to be cut by it
_MOST_BLANK_BELOW = 1.2  # of bare page under the photo, for a cut head to stay at the page's top

_FACE_FADE_SHARE = 0.12  # of `_FADE`, where the photo's edge cuts the face itself
_VIGNETTE_CURVE = 0.06  # its rise at one eye distance from the middle; it is a parabola
_CUT_HEAD_SLACK, _CUT_HEAD_ZOOM = 1.1, 0.8  # times the photo's height, and the view's width
_SPARE_BEFORE = 0.5, 0.15  # the shares of spare width and height that go left of and above a head

# A drawing's longer side in pixels: at least, usually at most, and at most for a crowd.
_LEAST_SIDE, _USUAL_SIDE, _CROWD_SIDE = 600, 1500, 2600
_SHARP_EYE_DISTANCE = 90  # pixels; a face gains nothing from more
_MAP_EYE_DISTANCE = 12  # pixels, in the map on which a head is measured
_HEAD_EDGE = 0.25, 0.75  # the probabilities between which that map goes from background to head


@dataclass(frozen=True)
class Scene:
    """People of one photo, the largest face first, and their place on a page of `size`.

    to_page: from the photo's pixels to the page's.
    bleeds: the page's edges are the sheet's, so the drawing may run off them.
    vignette: the shoulders fade out.
    """

    people: list[Person]
    to_page: Transform
    size: tuple[int, int]
    bleeds: bool = True
    vignette: bool = False

    @property
    def eye_distance(self) -> float:
        return self.people[0].eye_distance(self.to_page)

    def at_working_size(self) -> Scene:
        """The same scene on a page of the size at which it is best drafted."""
        smallest = self.people[-1].eye_distance(self.to_page)
        useful = min(_SHARP_EYE_DISTANCE / smallest, 1 / self.to_page.scale) * max(self.size)
        size = working_size(self.size, np.clip(useful, _USUAL_SIDE, _CROWD_SIDE))
        resize = Transform.between(self.size, size)
        return replace(self, to_page=self.to_page.then(resize), size=size)

    def fading(self, regions: Regions) -> np.ndarray:
        """At the size of `regions`: 1, falling to 0 at each edge that would cut the drawing off."""
        size = regions.person.shape[::-1]
        to_page = Transform.between(size, self.size)
        eye_distance = self.eye_distance / to_page.scale
        photo = self.people[0].face.image.shape[1::-1]
        inside = self.to_page.then(to_page.inverse).covered(photo, size).astype(np.uint8)
        if not self.bleeds:
            inside[[0, -1]] = inside[:, [0, -1]] = 0
        depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3).clip(max=size[0] + size[1])
        kept = mix(
            ramp(depth, 0, _FADE * eye_distance),
            ramp(depth, 0, _FACE_FADE_SHARE * _FADE * eye_distance),
            regions.of(*OF_THE_FACE),
        )
        if self.vignette:
            kept *= self._vignette(to_page, size, regions)
        return kept

    def _vignette(self, to_page: Transform, size: tuple[int, ...], regions: Regions) -> np.ndarray:
        """Falls to 0 along a curve that runs under the neck and rises toward the shoulders."""
        person = self.people[0]
        from_page = self.to_page.inverse.then(person.upright)
        across, down = cv2.split(cv2.transform(pixel_grid(*size), to_page.then(from_page).matrix))
        bottom = min(from_page(corners_of(self.size))[:, 1].max(), person.picture_box[1, 1])
        fade = np.clip(bottom - _NECK, _FADE, _SHOULDER_FADE)
        room = (bottom - down - _VIGNETTE_CURVE * across**2) / fade
        sides = ramp(np.abs(across), HEAD.box[2] + 1, HEAD.box[2])
        return np.maximum(room.clip(0, 1) * sides, regions.of(*OF_THE_FACE)).astype(np.float32)


def working_size(size: tuple[int, int], longest: float = _USUAL_SIDE) -> tuple[int, int]:
    """The size at which a page of `size` is drafted. Strokes are then drawn at the page's own."""
    scale = np.clip(max(size), _LEAST_SIDE, longest) / max(size)
    return max(round(size[0] * scale), 8), max(round(size[1] * scale), 8)


def head_outline(person: Person) -> np.ndarray:
    """The four corners, in the image, of an upright box around the head with its hair and hat."""
    low, high = np.reshape(HEAD.box, (2, 2))
    to_map = Transform(np.c_[np.eye(2), -low] * _MAP_EYE_DISTANCE)
    size = tuple(((high - low) * _MAP_EYE_DISTANCE).astype(int).tolist())
    regions = person.regions(person.upright.then(to_map), size, all_views=False)
    head = regions.of(Region.HAIR, Region.HAT, *OF_THE_FACE)
    head = ramp(blur(head[: round((_CHIN - low[1]) * _MAP_EYE_DISTANCE)], 1), *_HEAD_EDGE)

    def spare(profile: np.ndarray) -> float:
        """The eye distances before the head begins. A soft count keeps the framing steady."""
        return float((1 - np.maximum.accumulate(profile)).sum()) / _MAP_EYE_DISTANCE

    across = head.max(axis=0)
    left, top = np.minimum(
        low + np.array([spare(across), spare(head.max(axis=1))]), _SMALLEST_HEAD[0]
    )
    right, bottom = max(high[0] - spare(across[::-1]), _SMALLEST_HEAD[1, 0]), _SMALLEST_HEAD[1, 1]
    return person.upright.inverse(
        np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    )


def head_box(person: Person, aspect: float, bleeds: bool) -> np.ndarray:
    """The 2×2 top left and bottom right of a view of the head and shoulders, in eye distances.

    Its width is `aspect` times its height. It holds all the hair, and stays inside the photo if it
    can. `bleeds` is as in `Scene`.
    """
    head = person.upright(head_outline(person))
    photo_low, photo_high = person.picture_box
    low = np.maximum(head.min(axis=0) - _HEADROOM, photo_low)
    high = np.minimum([head[:, 0].max() + _HEADROOM, _SHOULDERS], photo_high)
    high = np.maximum(high, low + 1)

    width = max(high[0] - low[0], (high[1] - low[1]) * aspect)
    # Where the photo cuts the top of the head, the page's edge should too.
    is_cut = bleeds and head[:, 1].min() < photo_low[1] + _TOUCHING
    if is_cut:
        filled_by_photo = _CUT_HEAD_SLACK * (photo_high[1] - low[1]) * aspect
        width = max(min(width, filled_by_photo), _CUT_HEAD_ZOOM * width)
        width = max(width, (high[1] - low[1]) * aspect)
    sides = np.array([width, width / aspect])
    start = low - (sides - (high - low)) * _SPARE_BEFORE
    spare = photo_high - photo_low - sides
    within = np.clip(start, photo_low, photo_low + spare.clip(0))
    overflowing = (low + high - sides) / 2
    if is_cut and spare[1] > -_MOST_BLANK_BELOW:
        overflowing[1] = low[1]
    start = np.where(spare >= 0, within, overflowing)
    return np.array([start, start + sides])


def onto_page(box: np.ndarray, size: tuple[int, int]) -> Transform:
    """The transform that makes `box` fill a page of the same shape."""
    scale = size[0] / (box[1, 0] - box[0, 0])
    return Transform(np.c_[np.eye(2) * scale, -box[0] * scale - 0.5])
