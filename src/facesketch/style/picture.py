"""From a user's image to a finished sheet: which faces, how they are framed, and in what look."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from facesketch.errors import SettingsError
from facesketch.faces.face import Choice, Face, FaceLike, page_of, took_largest
from facesketch.faces.frame import HEIGHT, WIDTH, Transform
from facesketch.faces.regions import Person
from facesketch.inputs.images import ImageLike, to_bytes, to_grey
from facesketch.portrait.drafting import draft
from facesketch.portrait.filters import resized
from facesketch.portrait.framing import Scene, head_box, onto_page, working_size
from facesketch.portrait.heads import ENLARGED, Hand, covered, pasted
from facesketch.portrait.layout import Layout, Page, Size
from facesketch.portrait.looks import DEFAULT_LOOK, Look, look_for
from facesketch.portrait.mask import fitted_to, read_mask
from facesketch.portrait.methods import DEFAULT, method_for
from facesketch.portrait.photos.colouring import Colouring
from facesketch.portrait.photos.photo import synthetic_photo
from facesketch.portrait.sheet import Panel, Sheet, formats
from facesketch.synthesis.direction import Method, Request
from facesketch.synthesis.stitch import check_stitch

_USUAL_SIZES = {"sketch": (800, 1000), "photo": (512, 640)}
_SMALL_PAGE = 500  # pixels along its longer side; a smaller picture is drawn twice as large
_ONLY_FOR = {"sketch": ("look", "transparent", "mask"), "photo": ("skin", "hair")}


def check_target(to: str) -> None:
    if to not in _USUAL_SIZES:
        raise SettingsError(f"to must be sketch or photo, not {to!r}")


class Settings(TypedDict, total=False):
    """What `Style.sketch`, `Style.photo` and `Style.sheet` take. None is a setting left out."""

    method: str | Method  # "guided", "mwf", "mrf", "lle" or "eigen", or as `MRF(iterations=0)`
    stitch: str | None  # "cut" or "average"; by default, the method's own
    aligned: bool  # these three say which face, as `Choice` tells; by default, the largest
    eyes: ArrayLike | None
    face: int | Literal["all"] | None
    grey: bool  # match in grey, as is done anyway for a grey photo; or make a grey photo
    framing: str  # "head", or "original" for everybody in their place
    size: Size | None  # these five describe the sheet, as `Layout` tells
    paper: str | None
    margin: float | None
    dpi: float | None
    transparent: bool
    look: str | None  # "pencil", "ink", "line" or "colour"
    mask: ImageLike | None  # white, or opaque, on what is to be drawn
    skin: int | None  # a photo's step of the Monk Skin Tone scale, from 1 to 10
    hair: str | None  # the name of a photo's hair colour


@dataclass(frozen=True, eq=False)
class Picture:
    """What to make of each input. Get one from `of`."""

    to: str
    method: Method
    request: Request
    choice: Choice
    framing: str
    layout: Layout
    look: Look
    mask: np.ndarray | None
    colouring: Colouring

    @classmethod
    def of(cls, to: str, **settings: Unpack[Settings]) -> "Picture":
        """The "sketch" or the "photo" with these settings, which are checked at once."""
        check_target(to)
        if unknown := settings.keys() - Settings.__annotations__:
            raise TypeError(f"unknown setting {min(unknown)!r}")
        given: dict[str, Any] = {
            name: value
            for name, value in settings.items()
            if value is not None and value is not False
        }
        for other, names in _ONLY_FOR.items():
            if other != to and (wrong := given.keys() & names):
                raise SettingsError(f"{min(wrong)} is a setting for a {other}, and not for a {to}")

        def some(*names: str) -> dict[str, Any]:
            return {name: given[name] for name in names if name in given}

        check_stitch(given.get("stitch") or "cut")
        if (framing := given.get("framing", "head")) not in ("head", "original"):
            raise SettingsError(f"framing must be head or original, not {framing!r}")
        return cls(
            to,
            method_for(given.get("method", DEFAULT)),
            Request(**some("stitch", "grey")),
            Choice(**some("aligned", "eyes", "face")),
            framing,
            Layout(**some("size", "paper", "margin", "dpi", "transparent")),
            look_for(given.get("look", DEFAULT_LOOK)),
            read_mask(given["mask"]) if "mask" in given else None,
            Colouring(**some("skin", "hair")),
        )

    @property
    def formats(self) -> list[str]:
        """The suffixes of the files that it can be written as."""
        return formats(strokes=self.look.strokes, transparent=self.layout.transparent)

    @property
    def most_pixels(self) -> int:
        """Of one head at the size asked for."""
        return math.prod(self._page_for_a_head().size)

    def _page_for_a_head(self) -> Page:
        return self.layout.page((WIDTH, HEIGHT) if self.choice.aligned else _USUAL_SIZES[self.to])

    def draw(self, source: FaceLike | list[Face], hand: Hand) -> Sheet:
        """A list of faces is taken as it is, in place of those that the settings would choose."""
        in_place = self.choice.face == "all" or self.framing == "original"
        in_place &= not self.choice.aligned
        unchosen = self.choice.eyes is None and self.choice.face is None
        choice = Choice(face="all") if in_place and unchosen else self.choice
        faces = source if isinstance(source, list) else choice.faces(source)
        remarks = [] if in_place else [took_largest(faces)]
        if in_place:
            page, groups = self._side_by_side(faces)
            panels = [self._in_place(*group, page, hand, remarks) for group in groups]
        else:
            page = self._page_for_a_head()
            panels = [self._head(faces[0], page, hand, remarks)]
        corner = page.corner((sum(panel.size[0] for panel in panels), panels[0].size[1]))
        remarks = [*dict.fromkeys(filter(None, remarks))]
        return Sheet(page.size, corner, panels, self.layout, self.to == "photo", remarks)

    def _side_by_side(
        self, faces: list[Face]
    ) -> tuple[Page, list[tuple[list[Face], tuple[int, int]]]]:
        """The faces of each of the input's pages, and its size on the sheet. All are as tall."""
        by_page = defaultdict(list)
        for face in faces:
            by_page[page_of(face)].append(face)
        groups = [by_page[number] for number in sorted(by_page)]
        shapes = [group[0].image.shape for group in groups]
        tallest = max(shape[0] for shape in shapes)
        rights = np.cumsum([max(round(shape[1] * tallest / shape[0]), 1) for shape in shapes])
        usual = np.array([rights[-1], tallest])
        if usual.max() < _SMALL_PAGE:
            usual = np.rint(usual * 2 * _SMALL_PAGE / usual.max())
        page = self.layout.page((int(usual[0]), int(usual[1])))
        width, height = page.fitted(rights[-1] / tallest) if self.layout.is_exact else page.area
        widths = np.diff(np.rint(rights * width / rights[-1]), prepend=0).clip(1).astype(int)
        return page, [
            (group, (int(own), height)) for group, own in zip(groups, widths, strict=True)
        ]

    def _in_place(
        self, faces: list[Face], size: tuple[int, int], page: Page, hand: Hand, remarks: list[str]
    ) -> Panel:
        image = faces[0].image
        to_panel = Transform.between(image.shape[1::-1], size)
        if self.to == "sketch":
            people = sorted(map(Person, faces), key=lambda person: person.upright.scale)
            return self._portrait(Scene(people, to_panel, size, page.fills(size)), hand)
        scales = (min(to_panel.scale / face.transform.scale, 12) for face in faces)
        heads = [self._photo(*one, hand, remarks) for one in zip(faces, scales, strict=True)]
        return Panel(pasted(heads, faces, to_panel, size), size, image, to_panel)

    def _head(self, face: Face, page: Page, hand: Hand, remarks: list[str]) -> Panel:
        size = page.fitted(WIDTH / HEIGHT)
        scale = size[0] / WIDTH
        in_frame = face.transform.then(Transform.resize(scale))
        if self.to == "photo":
            photo = resized(self._photo(face, scale, hand, remarks), size)
            return Panel(photo, size, face.image, in_frame)
        plain = self.look == look_for(DEFAULT_LOOK) and self.mask is None
        if plain and scale <= ENLARGED and (self.choice.aligned or self.method.patches_only):
            ink = (255 - hand.sketch(face, scale)) * (1 if self.choice.aligned else covered(face))
            return Panel(resized(255 - to_bytes(ink), size), size, face.image, in_frame)
        if plain and self.method.patches_only:
            drawing = hand.alone(face, working_size(size))
            return Panel(self.look.draw(drawing, size), size, face.image, in_frame)
        person = Person(face)
        if self.choice.aligned:
            return self._portrait(Scene([person], in_frame, size, page.fills(size)), hand)
        size, bleeds = page.area, page.fills(page.area)
        to_panel = person.upright.then(onto_page(head_box(person, size[0] / size[1], bleeds), size))
        return self._portrait(Scene([person], to_panel, size, bleeds, vignette=True), hand)

    def _portrait(self, scene: Scene, hand: Hand) -> Panel:
        face, working = scene.people[0].face, scene.at_working_size()
        mask = None if self.mask is None else fitted_to(self.mask, face.image, face.name)
        drawing = replace(draft(working, mask), texture=self.method.stroke_strength)
        if hand.is_an_artists or self.method.patches_only:
            drawing = hand.over(drawing, working)
        return Panel(self.look.draw(drawing, scene.size), scene.size, face.image, scene.to_page)

    def _photo(self, face: Face, scale: float, hand: Hand, remarks: list[str]) -> np.ndarray:
        photo, remark = synthetic_photo(
            face, scale, hand.direction, self.method, self.request, self.colouring
        )
        remarks.append(remark)
        return to_grey(photo) if self.request.grey else photo
