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
from facesketch.portrait.drawing import Drawing
from facesketch.portrait.filters import blur, mix, ramp, resized
from facesketch.portrait.framing import Scene, head_outline
from facesketch.synthesis.direction import Direction, Method, Request

ENLARGED = 1.25  # times the frame, beyond which a sketch needs finer strokes than the frame's
_SHARPENING = 0.9  # of an enlarged sketch, whose lines would be soft
_ARTISTS_LICENCE = 0.08  # eye distances by which their outline may pass the photo's


@dataclass(frozen=True)
class Hand:
    """A style's pairs, and the method that draws with their patches.

    sketches_at: the style's sketches in the frame, toward so many times its size.
    """

    direction: Direction
    method: Method
    request: Request
    sketches_at: Callable[[float], np.ndarray]

    @property
    def is_an_artists(self) -> bool:
        """The built-in style has learnt no habits, since its sketches are our own."""
        return bool(self.direction.learnt)

    def sketch(self, face: Face, scale: float) -> np.ndarray:
        """The face in the frame, on white paper, with detail toward `scale` times its size."""
        request = self.request
        if scale > ENLARGED:
            pixels = self.sketches_at(scale)
            scanned = None if pixels is self.direction.sketches else pixels
            request = replace(request, enlarged=True, pixels=scanned)
        sketch = self.method.draw(face.as_photo(), self.direction, request)
        return cv2.convertScaleAbs(sketch, alpha=255 / PAPER)

    def alone(self, face: Face, size: tuple[int, int]) -> Drawing:
        """A drawing of the frame that no network has a part in, unless the method uses one."""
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
        tone = (drawing.tone + 0.8 * strands * drawing.region(Region.HAIR)).clip(0, 0.97)
        wider = ramp(blur(drawing.presence, _ARTISTS_LICENCE * drawing.eye_distance / 2), 0.03, 0.4)
        presence = mix(drawing.presence, np.maximum(drawing.presence, wider), drawing.finished)
        return replace(drawing, tone=tone, presence=presence)

    def _with_headroom(self, person: Person) -> Face:
        """Zoomed out to hold tall or wide hair, as far as the method allows."""
        face = person.face
        across, down = EYE_DISTANCE * person.upright(head_outline(person)).T
        room = 0.94 * min(HEIGHT / 2 / -down.min(), WIDTH / 2 / np.abs(across).max())
        middle = face.eyes.mean(axis=0)
        zoom = np.clip(room, self.method.widest, 1)
        return replace(face, eyes=middle + (face.eyes - middle) / zoom)


def _sharpened(tone: np.ndarray, enlarged: float) -> np.ndarray:
    if enlarged > ENLARGED:
        tone = tone + _SHARPENING * (tone - blur(tone, 0.8 * enlarged)).clip(-0.06, 0.15)
    return tone.clip(0, 0.97)


def covered(face: Face) -> np.ndarray:
    """1 where the frame lies inside the image, fading to 0 where the image ends."""
    inside = face.transform.covered(face.image.shape[1::-1], (WIDTH, HEIGHT))
    return ramp(cv2.blur(inside, (15, 15)), 0.45, 0.95)


def laid_on_page(
    head: np.ndarray, face: Face, everyone: list[Face], to_page: Transform, size: tuple[int, int]
) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray]:
    """The part of a page that a frame covers, the frame's pixels there, and their share of it.

    The share fades at the frame's edges, and where the face of somebody else is nearer.
    """
    height, width = head.shape[:2]
    onto = Transform.resize(WIDTH / width).then(face.transform.inverse).then(to_page)
    part, to_part, reach = onto.window((width, height), size)
    x, y = np.linspace(0, 1, width, dtype="f4"), np.linspace(0, 1, height, dtype="f4")[:, None]
    edges = ramp(np.minimum(x, 1 - x) / (0.03 + 0.1 * y**4), 0, 1) * ramp(y, 1, 0.92)
    share = to_part.warp(edges * ramp(y, 0, 0.02), reach, fill=0).clip(0, 1)
    own, wide = to_page(face.eyes.mean(axis=0)), width * onto.scale
    for other in (to_page(one.eyes.mean(axis=0)) for one in everyone if one is not face):
        if (apart := float(np.linalg.norm(other - own))) < 2 * wide:
            offsets = (
                pixel_grid(*reach) + np.array([part[1].start, part[0].start]) - (own + other) / 2
            )
            share *= np.clip(1 + offsets @ (own - other) / (apart + 1e-6) / (0.08 * wide), 0, 1)
    return part, to_part.warp(head, reach), share


def pasted(
    heads: list[np.ndarray], faces: list[Face], to_page: Transform, size: tuple[int, int]
) -> np.ndarray:
    """Synthetic photos of `faces`, each in its place on a white page."""
    page = np.full((*size[::-1], *heads[0].shape[2:]), 255, np.uint8)
    for head, face in zip(heads[::-1], faces[::-1], strict=True):
        part, laid, share = laid_on_page(head, face, faces, to_page, size)
        page[part] = to_bytes(mix(page[part].T.astype(np.float32), laid.T, share.T).T)
    return page
