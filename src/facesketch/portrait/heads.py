"""Heads that are drawn in the papers' frame, from a style's own pairs, and laid on a page."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facesketch.faces.face import Face
from facesketch.faces.frame import EYE_DISTANCE, HEIGHT, WIDTH, Transform
from facesketch.faces.morph import pixel_grid
from facesketch.faces.paper import PAPER
from facesketch.faces.parser import Region
from facesketch.faces.regions import Person
from facesketch.inputs.images import to_bytes
from facesketch.portrait.drawing import DARKEST_TONE, Drawing
from facesketch.portrait.filters import blur, mix, ramp, resized
from facesketch.portrait.framing import Scene, head_outline
from facesketch.synthesis.direction import Direction, Method, Request

ENLARGED = 1.25  # times the frame, beyond which a sketch needs finer strokes than the frame's
# An unsharp mask for an enlarged sketch, whose lines would be soft: its gain, its sigma in the
# sketch's own pixels, and the most that it lightens and darkens the tone.
_SHARPENING, _SHARPENING_SIGMA, _SHARPENING_LIMITS = 0.9, 0.8, (-0.06, 0.15)
_STRAND_GAIN = 0.8  # of the photo's own strands, which are laid over the redrawn hair
_OUTLINE_SLACK = 0.08  # eye distances by which an artist's outline may pass the photo's
_SLACK_EDGE = 0.03, 0.4  # a ramp on the blurred presence, which widens it by that much
_HEAD_SHARE = 0.94  # of the frame's width and height that a head may fill
_EDGE_BLUR, _EDGE_FADE = 15, (0.45, 0.95)  # frame pixels, and a ramp, at the image's edge

# How a frame fades into the page, in shares of its width and height. The sides fade over a longer
# way at the shoulders.
_TOP_FADE, _SIDE_FADE, _SHOULDER_FADE, _BOTTOM_FADE = 0.02, 0.03, 0.1, 0.08
_NEIGHBOUR_FADE = 0.08  # past the line halfway to a neighbour's face


@dataclass(frozen=True)
class Hand:
    """An artist's way of drawing: a style's pairs, and the method that draws with their patches.

    sketches_at: gives the style's sketches in the frame, at up to so many times its size.
    """

    direction: Direction
    method: Method
    request: Request
    sketches_at: Callable[[float], np.ndarray]

    @property
    def is_an_artists(self) -> bool:
        """False for the built-in style, whose sketches are model-drawn and teach it nothing."""
        return bool(self.direction.learnt)

    def sketch(self, face: Face, scale: float) -> np.ndarray:
        """Grey bytes of the face in the frame, at up to `scale` times its size if scans allow."""
        request = self.request
        if scale > ENLARGED:
            pixels = self.sketches_at(scale)
            scanned = None if pixels is self.direction.sketches else pixels
            request = replace(request, enlarged=True, pixels=scanned)
        sketch = self.method.draw(face.as_photo(), self.direction, request)
        return cv2.convertScaleAbs(sketch, alpha=255 / PAPER)

    def alone(self, face: Face, size: tuple[int, int]) -> Drawing:
        """A drawing of the frame and nothing else. It runs no network, unless the method does."""
        sketch = self.sketch(face, size[0] / WIDTH)
        tone = _sharpened(1 - resized(sketch, size) / np.float32(255), size[0] / sketch.shape[1])
        presence = cv2.resize(covered(face), size)
        return Drawing.of_sketch(tone, presence, EYE_DISTANCE * size[0] / WIDTH)

    def over(self, drawing: Drawing, scene: Scene) -> Drawing:
        """The drawing with each head redrawn in this hand. The hair keeps the photo's strands."""
        own = drawing.tone
        faces = [self._with_headroom(person) for person in scene.people]
        for face in reversed(faces):  # the largest is probably the nearest, so it goes on top
            scale = scene.to_page.scale / face.transform.scale
            sketch = self.sketch(face, scale)
            part, laid, share = laid_on_page(sketch, face, faces, scene.to_page, scene.size)
            enlarged = scale * WIDTH / sketch.shape[1]
            tone, whole = drawing.tone.copy(), np.zeros_like(own)
            tone[part], whole[part] = _sharpened(1 - laid / np.float32(255), enlarged), share
            drawing = drawing.with_sketch(tone, whole)
        strands = (own - blur(own, drawing.eye_distance / EYE_DISTANCE)) * drawing.finished
        tone = drawing.tone + _STRAND_GAIN * strands * drawing.region(Region.HAIR)
        blurred = blur(drawing.presence, _OUTLINE_SLACK * drawing.eye_distance / 2)
        wider = ramp(blurred, *_SLACK_EDGE)
        presence = mix(drawing.presence, np.maximum(drawing.presence, wider), drawing.finished)
        return replace(drawing, tone=tone.clip(0, DARKEST_TONE), presence=presence)

    def _with_headroom(self, person: Person) -> Face:
        """The face with the frame zoomed out to hold tall or wide hair, if the method allows."""
        face = person.face
        across, down = EYE_DISTANCE * person.upright(head_outline(person)).T
        room = _HEAD_SHARE * min(HEIGHT / 2 / -down.min(), WIDTH / 2 / np.abs(across).max())
        middle = face.eyes.mean(axis=0)
        zoom = np.clip(room, self.method.widest, 1)
        return replace(face, eyes=middle + (face.eyes - middle) / zoom)


def _sharpened(tone: np.ndarray, enlarged: float) -> np.ndarray:
    if enlarged > ENLARGED:
        detail = tone - blur(tone, _SHARPENING_SIGMA * enlarged)
        tone = tone + _SHARPENING * detail.clip(*_SHARPENING_LIMITS)
    return tone.clip(0, DARKEST_TONE)


def covered(face: Face) -> np.ndarray:
    """1 where the frame lies inside the image, fading to 0 where the image ends."""
    inside = face.transform.covered(face.image.shape[1::-1], (WIDTH, HEIGHT))
    return ramp(cv2.blur(inside, (_EDGE_BLUR, _EDGE_BLUR)), *_EDGE_FADE)


def laid_on_page(
    head: np.ndarray, face: Face, everyone: list[Face], to_page: Transform, size: tuple[int, int]
) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray]:
    """The part of a page that a frame covers, the frame's pixels there, and their share of it.

    The share fades at the frame's edges, and where the face of somebody else is nearer.
    """
    height, width = head.shape[:2]
    onto = Transform.resize(WIDTH / width).then(face.transform.inverse).then(to_page)
    part, to_part, part_size = onto.window((width, height), size)
    x, y = np.linspace(0, 1, width, dtype="f4"), np.linspace(0, 1, height, dtype="f4")[:, None]
    sides = ramp(np.minimum(x, 1 - x) / (_SIDE_FADE + _SHOULDER_FADE * y**4), 0, 1)
    edges = sides * ramp(y, 1, 1 - _BOTTOM_FADE) * ramp(y, 0, _TOP_FADE)
    share = to_part.warp(edges, part_size, fill=0).clip(0, 1)
    own, frame_width = to_page(face.eyes.mean(axis=0)), width * onto.scale
    for other in (to_page(one.eyes.mean(axis=0)) for one in everyone if one is not face):
        if (apart := float(np.linalg.norm(other - own))) < 2 * frame_width:
            places = pixel_grid(*part_size) + np.array([part[1].start, part[0].start])
            from_halfway = (places - (own + other) / 2) @ (own - other) / (apart + 1e-6)
            share *= np.clip(1 + from_halfway / (_NEIGHBOUR_FADE * frame_width), 0, 1)
    return part, to_part.warp(head, part_size), share


def pasted(
    heads: list[np.ndarray], faces: list[Face], to_page: Transform, size: tuple[int, int]
) -> np.ndarray:
    """Synthetic photos of `faces`, each in its place on a white page."""
    page = np.full((*size[::-1], *heads[0].shape[2:]), 255, np.uint8)
    for head, face in zip(heads[::-1], faces[::-1], strict=True):
        part, laid, share = laid_on_page(head, face, faces, to_page, size)
        page[part] = to_bytes(mix(page[part].T.astype(np.float32), laid.T, share.T).T)
    return page
