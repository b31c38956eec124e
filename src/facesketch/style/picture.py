"""From a user's image to a finished picture: which face, how it is framed, and how large."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from PIL import Image

from facesketch.errors import SettingsError
from facesketch.faces.face import Choice, Face, FaceLike, page_of, took_largest
from facesketch.faces.frame import EYES, HEIGHT, WIDTH, Transform
from facesketch.faces.morph import pixel_grid, sample
from facesketch.faces.paper import PAPER
from facesketch.inputs.images import mark_synthetic, to_bytes, to_grey
from facesketch.portrait.adaptation import planes_of
from facesketch.portrait.guide import silhouette
from facesketch.portrait.guided import Guided
from facesketch.portrait.pencil import pencil
from facesketch.synthesis.direction import Direction, Method, Request
from facesketch.synthesis.stitch import check_stitch

Size = int | tuple[int, int] | str
PRINT = (1200, 1500)
SMALLEST, LARGEST = 32, 5000  # pixels along a side
_MOST_SCALE = 12  # of the frame; strokes are drawn no finer than this, and then enlarged
_WIDEST = 0.72  # the frame zooms out this far at most to hold a head


@dataclass(frozen=True)
class Picture:
    """What to make of each input. `Style.sketch` describes the settings."""

    to: str
    method: Method = field(default_factory=Guided)
    stitch: str | None = None
    choice: Choice = field(default_factory=Choice)
    grey: bool = False
    size: Size | None = None
    framing: str = "head"

    def __post_init__(self) -> None:
        check_stitch(self.stitch or "cut")
        if self.framing not in ("head", "original"):
            raise SettingsError(f"framing must be head or original, not {self.framing!r}")
        _sides(self.size)

    def draw(
        self, source: FaceLike, direction: Direction, sketches_at: Callable[[float], np.ndarray]
    ) -> tuple[Image.Image, str]:
        in_place = self.choice.face == "all" or self.framing == "original"
        unchosen = self.choice == Choice() if self.choice.eyes is None else False
        faces = (Choice(face="all") if in_place and unchosen else self.choice).faces(source)
        if in_place and not self.choice.aligned:
            image, remark = self._page_by_page(faces, direction, sketches_at), ""
        else:
            face = self.with_headroom(faces[0], direction)
            size = self._covering(WIDTH, HEIGHT)
            image = _resized(self._head(face, size[0] / WIDTH, direction, sketches_at), size)
            remark = took_largest(faces)
        if direction.to_sketch:
            return Image.fromarray(image), remark
        return mark_synthetic(Image.fromarray(to_grey(image) if self.grey else image)), remark

    @property
    def most_pixels(self) -> int:
        """Of one head at the size asked for."""
        return min(math.prod(self._covering(WIDTH, HEIGHT)), WIDTH * HEIGHT * _MOST_SCALE**2)

    def _covering(self, width: int, height: int) -> tuple[int, int]:
        wanted = _sides(self.size)
        scale = max(wanted[0] / width, wanted[1] / height) if wanted else 1
        scale = min(scale, 1.25 * LARGEST / max(width, height))
        return max(round(width * scale), 1), max(round(height * scale), 1)

    def with_headroom(self, face: Face, direction: Direction) -> Face:
        """Zoomed out to hold the head. Only the guide allows that: patches need a face in place."""
        if self.choice.aligned or not (direction.to_sketch and isinstance(self.method, Guided)):
            return face
        wide = _zoomed(face, _WIDEST)
        person = silhouette(planes_of(wide.as_photo(), direction, False)[2] * _covered(wide))
        x, y = EYES.mean(axis=0).astype(int)
        rows, columns = np.nonzero(person[: y + 35])
        if not len(rows):
            return face
        room = _WIDEST * min((y - 3) / (y - rows.min() + 1), (x - 1) / (abs(columns - x).max() + 1))
        return face if room >= 1 else _zoomed(face, max(0.97 * room, _WIDEST))

    def _head(
        self,
        face: Face,
        scale: float,
        direction: Direction,
        sketches_at: Callable[[float], np.ndarray],
    ) -> np.ndarray:
        """The face in the frame, at about `scale` times its size."""
        request = Request(self.stitch, self.grey)
        if not direction.to_sketch:
            return self.method.draw(face.as_sketch(), direction, request)
        scale = min(scale, _MOST_SCALE)
        if scale > 1.25:
            pixels = sketches_at(scale)
            scanned = None if pixels is direction.sketches else pixels
            request = replace(request, enlarged=True, pixels=scanned)
        sketch = self.method.draw(face.as_photo(), direction, request)
        if request.enlarged:
            detail, size = sketch.shape[1] / WIDTH, (round(WIDTH * scale), round(HEIGHT * scale))
            under = _photo_under(face, size, direction) if isinstance(self.method, Guided) else None
            sketch = pencil(_resized(sketch, size), detail, under)
        if self.choice.aligned:
            return sketch
        covered = cv2.resize(_covered(face), sketch.shape[::-1])
        return to_bytes(PAPER + (sketch - np.float32(PAPER)) * covered)

    def _page_by_page(
        self, faces: list[Face], direction: Direction, sketches_at: Callable[[float], np.ndarray]
    ) -> np.ndarray:
        """Every face in its place. The pages that have faces go side by side, equally tall."""
        by_page = defaultdict(list)
        for face in faces:
            by_page[page_of(face)].append(face)
        pages = [by_page[number] for number in sorted(by_page)]
        shapes = [page[0].image.shape for page in pages]
        tallest = max(shape[0] for shape in shapes)
        widths = [round(shape[1] * tallest / shape[0]) for shape in shapes]
        width, height = self._covering(sum(widths), tallest)
        sizes = [(max(round(own * width / sum(widths)), 1), height) for own in widths]
        both = zip(pages, sizes, strict=True)
        return np.hstack([self._in_place(*one, direction, sketches_at) for one in both])

    def _in_place(
        self,
        faces: list[Face],
        size: tuple[int, int],
        direction: Direction,
        sketches_at: Callable[[float], np.ndarray],
    ) -> np.ndarray:
        height, width = faces[0].image.shape[:2]
        to_page = Transform.resize(size[0] / width, size[1] / height)
        page = np.full((*size[::-1], *direction.targets.shape[3:]), PAPER, np.uint8)
        centres = [to_page(face.eyes.mean(axis=0)) for face in faces]
        # The largest is probably the nearest, so it goes on top.
        for number, face in reversed(list(enumerate(faces))):
            face = self.with_headroom(face, direction)
            head = self._head(face, to_page.scale / face.transform.scale, direction, sketches_at)
            from_head = (
                Transform.resize(WIDTH / head.shape[1]).then(face.transform.inverse).then(to_page)
            )
            _paste(page, head, from_head, centres[number], centres[:number] + centres[number + 1 :])
        return page


def _sides(size: Size | None) -> tuple[int, int] | None:
    if size is None or size == "print":
        return PRINT if size else None
    try:
        parts = (
            size.lower().replace("×", "x").split("x") if isinstance(size, str) else np.ravel(size)
        )
        sides = [int(part) for part in parts]
    except (TypeError, ValueError):
        sides = []
    if len(sides) not in (1, 2) or not all(SMALLEST <= side <= LARGEST for side in sides):
        raise SettingsError(
            f"size is print, a width, or WIDTHxHEIGHT, from {SMALLEST} to {LARGEST}, not {size!r}"
        )
    return sides[0], sides[1] if len(sides) == 2 else 1


def _resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    smaller = size[0] < image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if smaller else cv2.INTER_CUBIC)


def _zoomed(face: Face, zoom: float) -> Face:
    middle = face.eyes.mean(axis=0)
    return replace(face, eyes=middle + (face.eyes - middle) / zoom)


def _covered(face: Face) -> np.ndarray:
    """1 where the frame lies inside the image, fading to 0 beyond its edge."""
    height, width = face.image.shape[:2]
    corners = face.transform(np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5)
    inside = np.zeros((HEIGHT, WIDTH), np.float32)
    cv2.fillConvexPoly(inside, np.rint(corners).clip(-3e4, 3e4).astype(np.int32), 1)
    return np.minimum(cv2.blur(inside, (7, 7)) * 1.8, 1)


def _photo_under(face: Face, size: tuple[int, int], direction: Direction) -> np.ndarray:
    """The photo at `size`, moved as the style moves features, to line up with the sketch."""
    scale = size[0] / WIDTH
    photo = to_grey(face.transform.then(Transform.resize(scale)).warp(face.image, size))
    shift = cv2.resize(direction.learnt["shift"], size, interpolation=cv2.INTER_CUBIC)
    return sample(photo, pixel_grid(*size) + shift * scale)


def _paste(
    page: np.ndarray,
    head: np.ndarray,
    to_page: Transform,
    own: np.ndarray,
    others: list[np.ndarray],
) -> None:
    """Lay a frame on the page, fading at its edges and where another face is nearer."""
    height, width = head.shape[:2]
    corners = to_page(np.array([[0, 0], [width, 0], [0, height], [width, height]]))
    low = np.clip(corners.min(axis=0), 0, np.array(page.shape[1::-1]) - 1).astype(int)
    high = np.clip(corners.max(axis=0) + 1, low + 1, page.shape[1::-1]).astype(int)
    to_part, size = to_page.then(Transform.shift(*-low)), tuple(high - low)

    x, y = np.linspace(0, 1, width, dtype="f4"), np.linspace(0, 1, height, dtype="f4")[:, None]
    edges = np.clip(np.minimum(x, 1 - x) / (0.01 + 0.1 * y**4), 0, 1) * np.clip(
        (1 - y) / 0.07, 0, 1
    )
    share = to_part.warp(edges, size, fill=0).clip(0, 1)
    reach = width * to_page.scale
    for other in others:
        if (apart := float(np.linalg.norm(other - own))) < 2 * reach:
            ours = (pixel_grid(*size) + low - (own + other) / 2) @ (own - other) / (apart + 1e-6)
            share *= np.clip(1 + ours / (0.08 * reach), 0, 1)
    part, drawn = page[low[1] : high[1], low[0] : high[0]], to_part.warp(head, size).astype("f4")
    if page.ndim == 2:
        part[:] = np.minimum(part, to_bytes(PAPER + (drawn - PAPER) * share))
    else:
        part[:] = to_bytes(part + (drawn - part) * share[..., None])
