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
from facesketch.portrait.contours import contours, guide_planes
from facesketch.portrait.drawing import Drawing
from facesketch.portrait.features import feature_lines
from facesketch.portrait.filters import blur, dilated, mean_within, ramp, resized
from facesketch.portrait.flow import stroke_direction
from facesketch.portrait.framing import Scene
from facesketch.portrait.matte import matte_of
from facesketch.portrait.strokes import Strokes
from facesketch.portrait.tone import Light, tone_of

# Regions and broad tones are worked out on a coarse copy of the page.
_COARSE_EYE_DISTANCE = 75  # pixels, on the smallest face
_COARSE_SIDE, _SMALLEST_COARSE_SCALE = 1100, 0.25  # pixels at most, and a share of the page
_SOFTENING = 2  # coarse pixels, the sigma that takes the grain out of a mask

_LEAST_PRESENCE = 0.3  # lines are cut where the drawing has faded below this
_FEATURE_CLEARANCE = 0.085  # eye distances across the strip around each eye and mouth line
_CLEARANCE_SHRINK = 4  # those strips are painted this many times smaller than the page
_NOSE_HEIGHT = 0.22  # eye distances, of the strip that holds the nostrils

# A person's light falls off with this power of the squared distance from their eyes.
_LIGHT_FALLOFF = -4.0
_BELOW_THE_EYES_WEIGHT = 0.1  # of the squared distance downward, since the body lies that way

_HUE_SIGMA, _HUE_BLACK_LEVEL = 0.8, 25  # coarse pixels, and grey levels added before taking logs
_TEETH_LOG_LEVELS, _TEETH_WHITENING = (4.6, 5), 0.7  # a ramp, and the share of hue taken out


def draft(scene: Scene, mask: np.ndarray | None = None) -> Drawing:
    """The drawing of a scene's people, at the scene's size.

    `mask` is bytes of the photo's size. If it is given, it says what to draw, and not the parser.
    """
    people, size = scene.people, scene.size
    smallest = min(person.eye_distance(scene.to_page) for person in people)
    shrink = float(np.clip(_COARSE_EYE_DISTANCE / smallest, _SMALLEST_COARSE_SCALE, 1))
    shrink = min(shrink, _COARSE_SIDE / max(size))
    coarse = max(round(size[0] * shrink), 2), max(round(size[1] * shrink), 2)
    reduce = Transform.between(size, coarse)
    to_coarse, eye_distance = scene.to_page.then(reduce), scene.eye_distance * shrink

    def from_the_photo() -> tuple[Regions, np.ndarray, Strokes, Light]:
        return (
            regions_of(people, to_coarse, coarse),
            to_rgb(scene.to_page.warp(people[0].face.image, size)),
            Strokes.joined([*map(feature_lines, people)]).moved(scene.to_page),
            _light(people, to_coarse, coarse),
        )

    guide, found = both(lambda: guide_planes(people, to_coarse, coarse), from_the_photo)
    regions, photo, features, light = found
    darkness, *guide_direction = cv2.split(guide)
    coarse_photo = resized(photo, coarse).astype(np.float32)
    fading = cv2.resize(scene.fading(regions), size)
    given_matte = None if mask is None else scene.to_page.warp(mask, size) / np.float32(255)
    if given_matte is not None:
        regions = regions.cut_to(resized(given_matte, coarse).clip(0, 1))

    def shading() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        nose = _noses(people, to_coarse, coarse)
        tone = tone_of(to_grey(photo), regions, light, nose, eye_distance)
        coarse_tone = resized(tone, coarse)
        direction = stroke_direction(coarse_tone, np.array(guide_direction), regions, eye_distance)
        if given_matte is not None:
            return tone, direction, given_matte
        smooth_tone = blur(coarse_tone, _SOFTENING)
        return tone, direction, matte_of(photo, coarse_photo, smooth_tone, regions, eye_distance)

    def outlines_and_hues() -> tuple[list[Strokes], np.ndarray]:
        lines = contours(darkness, regions, eye_distance).moved(reduce.inverse)
        lines = _apart_from(features, lines, size, scene.eye_distance)
        shown = fading if given_matte is None else fading * dilated(given_matte, 5)
        kept = [one.cut(one.values_in(shown) > _LEAST_PRESENCE) for one in (lines, features)]
        return kept, _hues(coarse_photo, regions)

    (tone, direction, matte), ((lines, features), hues) = both(shading, outlines_and_hues)
    return Drawing(
        tone=tone,
        presence=matte * fading,
        lines=lines,
        features=features,
        direction=direction,
        regions=regions,
        hues=hues,
        eye_distance=scene.eye_distance,
        finished=np.zeros_like(tone),
    )


def _apart_from(
    features: Strokes, lines: Strokes, size: tuple[int, int], eye_distance: float
) -> Strokes:
    """The `lines`, less those that would double the `features`, or be bags under the eyes."""
    shrink = Transform.resize(1 / _CLEARANCE_SHRINK)
    wide = features.drawn_with(_FEATURE_CLEARANCE * eye_distance, taper=0).moved(shrink)
    lower = wide.moved(Transform.shift(0, _FEATURE_CLEARANCE * eye_distance * shrink.scale))
    width, height = (side // _CLEARANCE_SHRINK + 1 for side in size)
    taken = Strokes.joined([wide, lower]).rasterised((width, height))
    return lines.cut(lines.moved(shrink).values_in(taken) < 128)


def _light(people: list[Person], to_page: Transform, size: tuple[int, int]) -> Light:
    """Each pixel gets the light of the person whose head or body is nearest."""
    lights = [light_of(person) for person in people]
    if len(people) == 1:
        return lights[0]
    grid, weights = pixel_grid(*size)[::4, ::4], []
    for person in people:
        across, down = cv2.split(cv2.transform(grid, to_page.inverse.then(person.upright).matrix))
        downward = np.where(down > 0, _BELOW_THE_EYES_WEIGHT, 1)
        weights.append((1 + across**2 + downward * down**2) ** _LIGHT_FALLOFF)
    shares = np.array(weights) / np.sum(weights, axis=0)
    planes = np.tensordot(np.array([*map(astuple, lights)]).T, shares, 1)
    return Light(*(cv2.resize(plane.astype(np.float32), size) for plane in planes))


def _noses(people: list[Person], to_page: Transform, size: tuple[int, int]) -> np.ndarray:
    """1 around the nostrils, which the parser counts as plain skin."""
    noses = np.zeros(size[::-1], np.float32)
    for person in people:
        ends = to_page(person.face.landmarks.points[NOSE_WINGS]).astype(int).tolist()
        cv2.line(noses, *ends, 1, max(round(_NOSE_HEIGHT * person.eye_distance(to_page)), 1))
    return blur(noses, _SOFTENING)


def _hues(photo: np.ndarray, regions: Regions) -> np.ndarray:
    """`Drawing.hues` for an h×w×3 photo. Greys, and darks that are mostly noise, are near 0."""
    logs = cv2.log(mean_within(photo, regions.person, _HUE_SIGMA) + _HUE_BLACK_LEVEL)
    red, green, blue = cv2.split(logs)
    whites = 1 - _TEETH_WHITENING * regions.of(Region.MOUTH) * ramp(green, *_TEETH_LOG_LEVELS)
    strongest = np.maximum(np.maximum(red, green), blue)
    return cv2.merge([(one - strongest) * whites for one in (red, green, blue)])
