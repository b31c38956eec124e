"""From the people in a photo to a `Drawing` of them."""

from dataclasses import astuple

import cv2
import numpy as np

from facesketch.execution.threads import both
from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import NOSE_WINGS
from facesketch.faces.morph import pixel_grid
from facesketch.faces.parser import Region
from facesketch.faces.regions import Person, Regions, regions_of
from facesketch.inputs.images import to_grey, to_rgb
from facesketch.portrait.complexion import light_of
from facesketch.portrait.contours import contours, guide_planes, stroke_direction
from facesketch.portrait.drawing import Drawing
from facesketch.portrait.features import feature_lines
from facesketch.portrait.filters import blur, mean_within, ramp, resized
from facesketch.portrait.framing import Scene
from facesketch.portrait.matte import matte_of
from facesketch.portrait.strokes import Strokes
from facesketch.portrait.tone import Light, tone_of

_COARSE_EYE_DISTANCE = 75  # pixels; regions and broad tones need no more on the smallest face
_COARSE_SIDE = 1100  # and no more than this along the page
_CLEAR_OF_FEATURES = 0.085  # eye distances across, around the lines of the eyes and the mouth


def draft(scene: Scene, mask: np.ndarray | None = None) -> Drawing:
    """`mask` is uint8 and the photo's size. It says what to draw, in place of the parser."""
    people, size = scene.people, scene.size
    smallest = min(person.eye_distance(scene.to_page) for person in people)
    shrink = float(np.clip(_COARSE_EYE_DISTANCE / smallest, 0.25, 1))
    shrink = min(shrink, _COARSE_SIDE / max(size))
    coarse = max(round(size[0] * shrink), 2), max(round(size[1] * shrink), 2)
    reduce = Transform.between(size, coarse)
    to_coarse, eye_distance = scene.to_page.then(reduce), scene.eye_distance * shrink

    def views() -> tuple[np.ndarray, np.ndarray]:
        photo = to_rgb(scene.to_page.warp(people[0].face.image, size))
        return photo, guide_planes(people, to_coarse, coarse)

    regions, seen = both(lambda: regions_of(people, to_coarse, coarse), views)
    photo, guided = seen
    darkness, *guessed_direction = cv2.split(guided)
    small, fading = (
        resized(photo, coarse).astype(np.float32),
        cv2.resize(scene.fading(regions), size),
    )
    own_matte = None if mask is None else scene.to_page.warp(mask, size) / np.float32(255)
    if own_matte is not None:
        regions = regions.cut_to(resized(own_matte, coarse).clip(0, 1))

    def shading() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        light, nose = _light(people, to_coarse, coarse), _noses(people, to_coarse, coarse)
        tone = tone_of(to_grey(photo), regions, light, nose, eye_distance)
        broad = resized(tone, coarse)
        along = stroke_direction(broad, np.array(guessed_direction), regions, eye_distance)
        if own_matte is None:
            return tone, along, matte_of(photo, small, blur(broad, 2), regions, eye_distance)
        return tone, along, own_matte

    def outlines() -> list[Strokes]:
        features = Strokes.joined([*map(feature_lines, people)]).moved(scene.to_page)
        lines = contours(darkness, regions, eye_distance).moved(reduce.inverse)
        lines = _apart_from(features, lines, size, scene.eye_distance)
        shown = fading if own_matte is None else fading * cv2.dilate(own_matte, np.ones((5, 5)))
        return [one.cut(one.read(shown) > 0.3) for one in (lines, features)]

    (tone, direction, matte), (lines, features) = both(shading, outlines)
    return Drawing(
        tone=tone,
        presence=matte * fading,
        lines=lines,
        features=features,
        direction=direction,
        regions=regions,
        hues=_hues(small, regions),
        eye_distance=scene.eye_distance,
        finished=np.zeros_like(tone),
    )


def _apart_from(
    features: Strokes, lines: Strokes, size: tuple[int, int], eye_distance: float
) -> Strokes:
    """The `lines`, less those that would double the `features`, or be bags under the eyes."""
    shrink = Transform.resize(0.25)
    wide = features.drawn_with(_CLEAR_OF_FEATURES * eye_distance, taper=0).moved(shrink)
    lower = wide.moved(Transform.shift(0, _CLEAR_OF_FEATURES * eye_distance * shrink.scale))
    taken = Strokes.joined([wide, lower]).rasterised((size[0] // 4 + 1, size[1] // 4 + 1))
    return lines.cut(lines.moved(shrink).read(taken) < 128)


def _light(people: list[Person], to_page: Transform, size: tuple[int, int]) -> Light:
    """Each pixel gets the light of the person whose head or body is nearest."""
    lights = [light_of(person) for person in people]
    if len(people) == 1:
        return lights[0]
    grid, weights = pixel_grid(*size)[::4, ::4], []
    for person in people:
        across, down = cv2.split(cv2.transform(grid, to_page.inverse.then(person.upright).matrix))
        weights.append((1 + across**2 + np.where(down > 0, 0.1, 1) * down**2) ** -4.0)
    shares = np.array(weights) / np.sum(weights, axis=0)
    planes = np.tensordot(np.array([*map(astuple, lights)]).T, shares, 1)
    return Light(*(cv2.resize(plane.astype(np.float32), size) for plane in planes))


def _noses(people: list[Person], to_page: Transform, size: tuple[int, int]) -> np.ndarray:
    """1 around the nostrils, which the parser counts as plain skin."""
    noses = np.zeros(size[::-1], np.float32)
    for person in people:
        ends = to_page(person.face.landmarks.points[NOSE_WINGS]).astype(int).tolist()
        cv2.line(noses, *ends, 1, max(round(0.22 * person.eye_distance(to_page)), 1))
    return blur(noses, 2)


def _hues(photo: np.ndarray, regions: Regions) -> np.ndarray:
    """Greys, and darks whose colour is mostly noise, come out near 0."""
    logs = cv2.log(mean_within(photo, regions.person, 0.8) + 25)
    red, green, blue = cv2.split(logs)
    whites = 1 - 0.7 * regions.of(Region.MOUTH) * ramp(green, 4.6, 5)
    strongest = np.maximum(np.maximum(red, green), blue)
    return cv2.merge([(one - strongest) * whites for one in (red, green, blue)])
