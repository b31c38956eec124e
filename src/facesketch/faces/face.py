"""One face in one image, and how a user says which."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from facesketch.errors import (
    FaceError,
    Message,
    NoFaceError,
    Remedy,
    SettingsError,
    SeveralFacesError,
)
from facesketch.faces.finder import builtin_finder
from facesketch.faces.frame import EYES, HEIGHT, WIDTH, Transform
from facesketch.faces.kind import is_drawn
from facesketch.faces.landmarks import Landmarks
from facesketch.faces.paper import paper_grey
from facesketch.inputs.images import Encoded, ImageLike, Pages, open_pages, to_grey

log = logging.getLogger("facesketch")
_LEAST_EYE_DISTANCE = 4  # pixels, for eyes that a user gives


@dataclass(frozen=True, eq=False)
class Face:
    """One face in a picture.

    image: the whole picture, as H×W×3 RGB bytes or H×W grey ones.
    eyes: 2×2 (x, y) in its pixels, first the eye that is on the left when the face is upright.
    name: what messages call the picture.
    found: the landmarks, if the finder found this face. None if its eyes were given.
    file: what the image was decoded from, if it came as a file's bytes.
    """

    image: np.ndarray
    eyes: np.ndarray = field(default_factory=EYES.copy)
    name: str = "image"
    found: Landmarks | None = None
    file: Encoded | None = None

    @cached_property
    def transform(self) -> Transform:
        """From the image's pixels to the 200×250 frame's."""
        return Transform.fit(self.eyes, EYES)

    @cached_property
    def grey(self) -> np.ndarray:
        return to_grey(self.image)

    @cached_property
    def landmarks(self) -> Landmarks:
        """The 39 landmarks, in the image's pixels."""
        return self.found or builtin_finder().locate(self.grey, self.eyes)

    @property
    def frame_landmarks(self) -> np.ndarray:
        """The landmarks' 39×2 (x, y) in the frame."""
        return self.transform(self.landmarks.points)

    @cached_property
    def is_sketch(self) -> bool:
        """Whether the face looks drawn. This is a guess, which is less sure for small faces."""
        return is_drawn(self.as_photo, self.landmarks.drawn)

    def as_photo(self, scale: int = 1) -> np.ndarray:
        """The face in the frame, at `scale` times 200×250, in the image's own colours.

        Where the frame reaches past the image, the image's edge is repeated.
        """
        larger = self.transform.then(Transform.resize(scale))
        return larger.warp(self.image, (WIDTH * scale, HEIGHT * scale))

    def as_sketch(self, scale: int = 1) -> np.ndarray:
        """The face in the frame, at `scale` times 200×250, as grey bytes.

        Where the frame reaches past the image, it holds blank paper.
        """
        size = WIDTH * scale, HEIGHT * scale
        part, rest = self.transform.then(Transform.resize(scale)).crop(self.image, size)
        part = to_grey(part)
        return rest.warp(part, size, fill=paper_grey(part))

    def as_found(self, scale: int = 1) -> np.ndarray:
        """`as_sketch` for a face that is drawn, and `as_photo` for any other."""
        return self.as_sketch(scale) if self.is_sketch else self.as_photo(scale)


type FaceLike = ImageLike | Face


@dataclass(frozen=True, eq=False)
class FaceOnPage(Face):
    """A face in a file of several pages. Its `image` is that page."""

    page: int = 1


def page_of(face: Face) -> int:
    return face.page if isinstance(face, FaceOnPage) else 1


@dataclass(frozen=True)
class Choice:
    """Which face of an image to use.

    aligned: the image is already the 200×250 frame, or a larger copy of it.
    eyes: [[x, y], [x, y]] in the upright image's pixels; no face is sought. In a file of several
        pages, the page's number follows them: [[x, y], [x, y], page].
    face: a number, where 1 is the largest on any page, or "all".
    """

    aligned: bool = False
    eyes: ArrayLike | None = None
    face: int | Literal["all"] | None = None

    def __post_init__(self) -> None:
        if self.aligned + (self.eyes is not None) + (self.face is not None) > 1:
            raise SettingsError("give only one of aligned, eyes and face")
        if self.eyes is not None:
            _as_eyes(self.eyes)
        if not (self.face in (None, "all") or (isinstance(self.face, int) and self.face >= 1)):
            raise SettingsError(f"face must be a number from 1, or all, not {self.face!r}")

    @classmethod
    def typed(cls, aligned: bool, eyes: str | None, face: str | int | None) -> Choice:
        """From the text of a form or a command line, where a blank means no choice."""
        number: Any = int(face) if isinstance(face, str) and face.isdecimal() else face
        return cls(aligned, eyes.split(",") if eyes else None, None if face == "" else number)

    def for_images(self, count: int) -> Choice:
        """This choice, once it is checked to make sense for `count` images."""
        if self.eyes is not None and count > 1:
            raise SettingsError("eye positions are for one image, but there are several")
        return self

    def faces(self, source: FaceLike) -> list[Face]:
        """The chosen faces. If none was chosen, those in the foreground, with the largest first."""
        if isinstance(source, Face):
            return [source]
        file = source if isinstance(source, Encoded) else None
        with open_pages(source) as pages:
            faces = self._on_pages(pages, file, thorough=self.face == "all")
            if isinstance(self.face, int) and self.face > len(faces):
                faces = self._on_pages(pages, file, thorough=True)
        if not faces:
            if len(pages) > 1:
                cause = f"no face found on its {len(pages)} pages"
                raise NoFaceError(cause, pages.name, Remedy.GIVE_EYES_AND_PAGE)
            raise NoFaceError("no face found", pages.name, Remedy.GIVE_EYES)
        if isinstance(self.face, int):
            if self.face > len(faces):
                raise FaceError(f"no face {self.face}; it has {_listed(faces)}", pages.name)
            return [faces[self.face - 1]]
        return faces

    def _on_pages(self, pages: Pages, file: Encoded | None, thorough: bool) -> list[Face]:
        numbers: Sequence[int] = range(1, len(pages) + 1)
        if self.eyes is not None:
            page = _as_eyes(self.eyes)[1]
            if page is None and len(pages) > 1:
                raise FaceError(f"it has {len(pages)} pages", pages.name, Remedy.GIVE_EYES_AND_PAGE)
            numbers = [page or 1]
        faces: list[Face] = []
        for number in numbers:
            image = pages.read(number)
            make = partial(FaceOnPage, page=number) if len(pages) > 1 else Face
            if self.aligned:
                faces.append(make(image, _frame_eyes(image, pages.name), pages.name, None, file))
            elif self.eyes is not None:
                eyes = _checked_eyes(self.eyes, image, pages.name)
                faces.append(make(image, eyes, pages.name, None, file))
            else:
                grey = to_grey(image)
                for found in builtin_finder().find(grey, thorough=thorough):
                    faces.append(make(image, found.eyes, pages.name, found, file))
                    vars(faces[-1])["grey"] = grey  # fills the cached property, for all to share
        return sorted(faces, key=lambda face: -face.found.size if face.found else 0)

    def only(self, source: FaceLike) -> Face:
        """The one face, for jobs where a wrong face would be a wrong result."""
        faces = self.faces(source)
        if len(faces) > 1:
            raise SeveralFacesError(f"it has {_listed(faces)}", faces[0].name, Remedy.CHOOSE_FACE)
        return faces[0]


def took_largest(faces: list[Face]) -> str:
    """The remark for a user who chose none of `faces`. It is empty if there is only one."""
    if len(faces) == 1:
        return ""
    return Message(
        f"took the largest of {_listed(faces)}", faces[0].name, Remedy.CHOOSE_ANOTHER_FACE
    )


def _listed(faces: list[Face]) -> str:
    def place(face: Face) -> str:
        x, y = face.eyes.mean(axis=0)
        page = f"on page {face.page} " if isinstance(face, FaceOnPage) else ""
        return f"{page}at x={x:.0f} y={y:.0f}"

    listed = ", ".join(f"{number} {place(face)}" for number, face in enumerate(faces, 1))
    return f"{len(faces)} face{'s' * (len(faces) > 1)} ({listed})"


def _frame_eyes(image: np.ndarray, name: str) -> np.ndarray:
    height, width = image.shape[:2]
    if width * HEIGHT != height * WIDTH or width < WIDTH:
        cause = f"{width}×{height} is not the aligned {WIDTH}×{HEIGHT} frame"
        raise FaceError(cause, name, Remedy.NOT_ALIGNED)
    return Transform.resize(width / WIDTH)(EYES)


def _as_eyes(given: Any) -> tuple[np.ndarray, int | None]:
    """The two positions, and the page if one was given."""
    try:
        numbers = np.hstack([np.ravel(part) for part in given]).astype(np.float64)
    except TypeError, ValueError, OverflowError:
        numbers = np.empty(0)
    has_page = len(numbers) == 5 and numbers[4] >= 1 and numbers[4].is_integer()
    if len(numbers) != 4 and not has_page:
        raise SettingsError(
            f"eyes must be four numbers, X1,Y1,X2,Y2, and then a page if need be, not {given!r}"
        )
    return numbers[:4].reshape(2, 2), int(numbers[4]) if has_page else None


def _checked_eyes(given: ArrayLike, image: np.ndarray, name: str) -> np.ndarray:
    eyes = _as_eyes(given)[0]
    height, width = image.shape[:2]
    if not ((eyes >= 0) & (eyes <= [width, height])).all():
        raise FaceError(f"the eyes {eyes.tolist()} lie outside its {width}×{height} pixels", name)
    if np.linalg.norm(eyes[1] - eyes[0]) < _LEAST_EYE_DISTANCE:
        raise FaceError(f"the eyes must be at least {_LEAST_EYE_DISTANCE} pixels apart", name)
    return eyes


def align(image: ImageLike, *, eyes: ArrayLike | None = None, face: int | None = None) -> Face:
    """Find the face in a photo or a sketch.

    eyes: [[x, y], [x, y]] in the image's pixels. If they are given, no face is sought.
    face: which of several faces to take, from 1 for the largest. By default it takes the largest,
        and logs a warning.

    Raises `NoFaceError` if it finds none, and `FaceError` if `eyes` or `face` does not fit the
    image.
    """
    faces = Choice(eyes=eyes, face=face).faces(image)
    if remark := took_largest(faces):
        log.warning("%s", remark)
    return faces[0]
