"""The regions of the people in a picture, put together from the parser's views of each face."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from facesketch import assets
from facesketch.execution.network import load_network
from facesketch.execution.threads import each
from facesketch.faces import parser
from facesketch.faces.face import Face
from facesketch.faces.frame import Transform, corners_of
from facesketch.faces.parser import FEATURES, HEAD, WHOLE_BODY, Region, View
from facesketch.inputs.images import to_rgb

OF_THE_FACE = Region.FACE, Region.EYES, Region.BROWS, Region.GLASSES, Region.LIPS, Region.MOUTH
POSSIBLE = 0.13  # the probability from which a pixel may belong to the person
# The parser has seen few real bodies, and tends to call them background. So this curve adds log
# odds for the person, by the eye distances below the eyes.
_BODY_BIAS = [2.1, 3.2], [0, 1.5]
_LARGEST_EYE_DISTANCE = 96  # pixels, in any `Person.view`
_PICTURE_MARGIN = np.array([[-0.1], [0.1]])  # eye distances that a view reaches past the picture
_FEATHER = 0.12  # the share of a view's width over which it fades into the wider view
_PAGE_PER_GAP = 40  # a page's side, over the width of the rim that is kept around a person


@dataclass(frozen=True)
class Regions:
    """`chances` is len(Region)×H×W float32: the probability that each pixel shows each region."""

    chances: np.ndarray

    def of(self, *regions: Region, size: tuple[int, int] | None = None) -> np.ndarray:
        """H×W: the probability of any of these regions, resized to `size` if that is given."""
        together = sum((self.chances[region] for region in regions[1:]), self.chances[regions[0]])
        return together if size is None else cv2.resize(together, size)

    @cached_property
    def person(self) -> np.ndarray:
        return 1 - self.chances[Region.BACKGROUND]

    def cut_to(self, mask: np.ndarray) -> Regions:
        """With an H×W `mask`, from 0 to 1, as the person. What the parser missed is clothes."""
        chances = self.chances.copy()
        chances[Region.CLOTHES] += chances[Region.BACKGROUND]
        chances *= mask
        chances[Region.BACKGROUND] = 1 - mask
        return Regions(chances)


@dataclass(frozen=True)
class _ParsedView:
    """The parser's `chances` for one view, and the h×w `weight` with which each pixel counts."""

    chances: np.ndarray
    weight: np.ndarray
    to_image: Transform


@dataclass(frozen=True, eq=False)
class Person:
    """The owner of a face. Each view of them is parsed when it is first needed."""

    face: Face
    _views: dict[View, _ParsedView] = field(default_factory=dict, repr=False)

    @cached_property
    def eyes(self) -> np.ndarray:
        """The 2×2 frontal eyes in the image's pixels, which give the true size of a turned head.

        Eyes that the user gave are used as they are, if the landmark network sees no face there.
        """
        landmarks = self.face.landmarks
        return (
            landmarks.frontal_eyes if self.face.found or landmarks.upright > 0 else self.face.eyes
        )

    @cached_property
    def upright(self) -> Transform:
        """From the image to the person's own coordinates: eye distances from between the eyes."""
        return parser.upright(self.eyes)

    def eye_distance(self, to_page: Transform) -> float:
        """In the pixels of the page to which `to_page` takes the image."""
        return to_page.scale / self.upright.scale

    @cached_property
    def _reduced(self) -> tuple[np.ndarray, Transform]:
        """The image, halved as often as the face's size allows, and the transform back from it."""
        image, factor = self.face.image, 1
        while (
            1 / (self.upright.scale * factor) > 2 * _LARGEST_EYE_DISTANCE
            and min(image.shape[:2]) > 1
        ):
            even = image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2]
            image = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            factor *= 2
        return image, Transform.resize(factor)

    def view(self, to_view: Transform, size: tuple[int, int]) -> np.ndarray:
        """RGB bytes of `size`. In them, the eyes must be at most `_LARGEST_EYE_DISTANCE` apart."""
        image, to_image = self._reduced
        return to_rgb(to_image.then(to_view).warp(image, size))

    @cached_property
    def skin(self) -> np.ndarray:
        """The colour of the lit skin, as red, green and blue."""
        image, to_image = self._reduced
        return np.broadcast_to(parser.skin_level(image, to_image.inverse(self.eyes)), 3)

    @cached_property
    def picture_box(self) -> np.ndarray:
        """The picture's top left and bottom right, in eye distances."""
        corners = self.upright(corners_of(self.face.image.shape[1::-1]))
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    def features(self, to_page: Transform, size: tuple[int, int]) -> Regions:
        """The regions that the closest view shows, smoothly enlarged. It holds only the face."""
        parsed = self._parsed(FEATURES)
        onto, odds = parsed.to_image.then(to_page), np.log(parsed.chances + 1e-3)
        chances = np.exp([onto.warp(plane, size) for plane in odds])
        return Regions(chances / chances.sum(axis=0))

    def _parsed(self, view: View) -> _ParsedView:
        if view not in self._views:
            self._views[view] = self._parse(view)
        return self._views[view]

    def _parse(self, view: View) -> _ParsedView:
        box = np.reshape(view.box, (2, 2))
        low, high = np.clip(self.picture_box + _PICTURE_MARGIN, *box)
        cells = np.ceil((high - low) * view.eye_distance / parser.STRIDE).clip(1)
        width, height = (cells * parser.STRIDE).astype(int).tolist()
        middle = -low * view.eye_distance
        to_view = self.upright.then(Transform(np.c_[np.eye(2) * view.eye_distance, middle]))
        pixels = self.view(to_view, (width, height))
        inside = to_view.covered(self.face.image.shape[1::-1], (width, height))
        network, skin = load_network(assets.FOLDER / parser.FILE), float(self.skin.mean())

        def log_odds(step: int) -> np.ndarray:
            """With a `step` of -1, of the mirror image, turned back."""
            eyes = np.array([middle[0] if step > 0 else width - 1 - middle[0], middle[1]])
            seen = np.ascontiguousarray(pixels[:, ::step])
            planes = parser.parser_input(seen, inside[:, ::step], skin, eyes, view.eye_distance)
            return network(planes[None])[0][0, :, :, ::step]

        odds = np.mean(each(log_odds, (1, -1)), axis=0)
        across, down = (
            low[axis] + (2 * np.arange(length // 2, dtype=np.float32) + 0.5) / view.eye_distance
            for axis, length in enumerate((width, height))
        )
        odds[Region.BACKGROUND] -= np.interp(down, *_BODY_BIAS)[:, None]
        chances = np.exp(odds - odds.max(axis=0))
        to_image = Transform.resize(2).then(to_view.inverse)
        # Nothing is known outside the view's box, unless the picture ends there too.
        feather = _FEATHER * (box[1, 0] - box[0, 0])
        insets = [
            np.minimum(places - box[0, axis], box[1, axis] - places) / feather
            for axis, places in enumerate((across, down[:, None]))
        ]
        weight = np.minimum(*insets).clip(0, 1).astype(np.float32)
        return _ParsedView(chances / chances.sum(axis=0), weight, to_image)

    def regions(
        self, to_page: Transform, size: tuple[int, int], *, all_views: bool = True
    ) -> Regions:
        """This person's regions on a page. Without `all_views`, only the head's view is parsed."""
        chances = np.zeros((len(Region), size[1], size[0]), np.float32)
        chances[Region.BACKGROUND] = 1
        page = to_page.inverse.then(self.upright)(corners_of(size)).clip(*self.picture_box)
        box = np.reshape(HEAD.box, (2, 2)) * (1 - 2 * _FEATHER)
        if all_views and ((page < box[0]) | (page > box[1])).any():
            _blend_in(chances, self._parsed(WHOLE_BODY), to_page)
        _blend_in(chances, self._parsed(HEAD), to_page)
        if all_views:
            _blend_in(chances, self._parsed(FEATURES), to_page, within=OF_THE_FACE)
        chances[1:] *= _joined_to_the_face(chances)
        chances[Region.BACKGROUND] = 1 - chances[1:].sum(axis=0)
        return Regions(chances)


def _joined_to_the_face(chances: np.ndarray) -> np.ndarray:
    """1 on and around the part of the person that holds the face, and 0 on stray specks."""
    person = (chances[Region.BACKGROUND] < 1 - POSSIBLE).astype(np.uint8)
    count, parts = cv2.connectedComponents(person)
    faces = np.bincount(parts[::2, ::2].ravel(), chances[Region.FACE, ::2, ::2].ravel(), count + 1)
    reach = max(3, round(person.size**0.5 / _PAGE_PER_GAP))
    near = cv2.dilate((parts == 1 + faces[1:].argmax()).astype(np.uint8), np.ones((reach, reach)))
    return cv2.blur(near.astype(np.float32), (reach, reach))


def _blend_in(
    chances: np.ndarray, parsed: _ParsedView, to_page: Transform, within: tuple[Region, ...] = ()
) -> None:
    """Blend a view into the page's `chances`, in place.

    If `within` names some regions, the view only divides their total among them anew.
    """
    onto = parsed.to_image.then(to_page)
    part, to_part, size = onto.window(parsed.weight.shape[::-1], chances.shape[:0:-1])
    if not min(size):
        return

    def warped(plane: np.ndarray) -> np.ndarray:
        return cv2.warpAffine(plane, to_part.matrix, size, borderMode=cv2.BORDER_REPLICATE)

    weight = cv2.warpAffine(parsed.weight, to_part.matrix, size)
    regions, new = list(within or Region), parsed.chances
    share: np.ndarray | int = 1
    if within:
        new = (new + 1e-4) / (new[regions] + 1e-4).sum(axis=0)
        share = chances[regions, *part].sum(axis=0)
    for region in regions:
        old = chances[region][part]
        old += weight * (warped(new[region]) * share - old)


def regions_of(people: list[Person], to_page: Transform, size: tuple[int, int]) -> Regions:
    """Everybody's regions on one page. A pixel goes to whoever it most surely belongs to."""
    together = people[0].regions(to_page, size).chances
    for person in people[1:]:
        own = person.regions(to_page, size).chances
        surer = own[Region.BACKGROUND] < together[Region.BACKGROUND]
        # Where two people meet, the parser is unsure of each, but the pixel belongs to one of them.
        background = together[Region.BACKGROUND] * own[Region.BACKGROUND]
        np.copyto(together, own, where=surer)
        together *= (1 - background) / (1 - together[Region.BACKGROUND] + 1e-6)
        together[Region.BACKGROUND] = background
    return Regions(together)
