"""From a user's image to a finished sheet: which faces are drawn, and where on the page."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from facesketch.faces.face import Choice, Face, FaceLike, page_of, took_largest
from facesketch.faces.frame import HEIGHT, WIDTH, Transform
from facesketch.faces.regions import Person
from facesketch.inputs.images import to_bytes, to_grey
from facesketch.portrait.drafting import draft
from facesketch.portrait.filters import resized
from facesketch.portrait.framing import Scene, head_box, onto_page, working_size
from facesketch.portrait.heads import ENLARGED, Hand, covered, pasted
from facesketch.portrait.layout import Page
from facesketch.portrait.looks import DEFAULT_LOOK, look_for
from facesketch.portrait.mask import fitted_to
from facesketch.portrait.photos.photo import synthetic_photo
from facesketch.portrait.sheet import Panel, Sheet
from facesketch.style.picture import Picture
from facesketch.synthesis.direction import Direction

_SMALL_IMAGE = 500  # pixels along the longer side; a smaller image is drawn at twice this size
_LARGEST_HEAD = 12  # times the frame, for a synthetic photo that is pasted in its place


class Composition:
    """The drawing of one input as one `Picture`, with one style's pairs.

    sketches_at: the style's sketches in the frame, enlarged toward the given scale.
    """

    def __init__(
        self, picture: Picture, direction: Direction, sketches_at: Callable[[float], np.ndarray]
    ) -> None:
        self.picture = picture
        self.hand = Hand(direction, picture.method, picture.request, sketches_at)
        self.remarks: list[str] = []

    def sheet(self, source: FaceLike | list[Face]) -> Sheet:
        """A list of faces is taken as it is, in place of those that the settings would choose."""
        picture, choice = self.picture, self.picture.choice
        in_place = (choice.face == "all" or picture.framing == "original") and not choice.aligned
        if in_place and choice.eyes is None and choice.face is None:
            choice = Choice(face="all")
        faces = source if isinstance(source, list) else choice.faces(source)
        if in_place:
            page, groups = self._side_by_side(faces)
            panels = [self._in_place(group, size, page) for group, size in groups]
        else:
            self.remarks.append(took_largest(faces))
            page = picture.page_for_a_head()
            panels = [self._head(faces[0], page)]
        corner = page.corner((sum(panel.size[0] for panel in panels), panels[0].size[1]))
        remarks = [*dict.fromkeys(filter(None, self.remarks))]
        return Sheet(page.size, corner, panels, picture.layout, picture.to == "photo", remarks)

    def _side_by_side(
        self, faces: list[Face]
    ) -> tuple[Page, list[tuple[list[Face], tuple[int, int]]]]:
        """The output page, and for each input page its faces and its (width, height) there.

        The input's pages are scaled to one height, and laid in a row.
        """
        layout, by_page = self.picture.layout, defaultdict(list)
        for face in faces:
            by_page[page_of(face)].append(face)
        groups = [by_page[number] for number in sorted(by_page)]
        sizes = [group[0].image.shape[1::-1] for group in groups]
        tallest = max(height for _, height in sizes)
        rights = np.cumsum([max(round(width * tallest / height), 1) for width, height in sizes])
        natural = np.array([rights[-1], tallest])
        if natural.max() < _SMALL_IMAGE:
            natural = np.rint(natural * 2 * _SMALL_IMAGE / natural.max())
        page = layout.page((int(natural[0]), int(natural[1])))
        width, height = page.fitted(rights[-1] / tallest) if layout.is_exact else page.area
        widths = np.diff(np.rint(rights * width / rights[-1]), prepend=0).clip(1).astype(int)
        return page, [
            (group, (int(own), height)) for group, own in zip(groups, widths, strict=True)
        ]

    def _in_place(self, faces: list[Face], size: tuple[int, int], page: Page) -> Panel:
        """The whole of one input page, with each of its `faces` where it was."""
        image = faces[0].image
        to_panel = Transform.between(image.shape[1::-1], size)
        if self.picture.to == "sketch":
            people = sorted(map(Person, faces), key=lambda person: person.upright.scale)
            return self._portrait(Scene(people, to_panel, size, page.fills(size)))
        heads = [
            self._photo(face, min(to_panel.scale / face.transform.scale, _LARGEST_HEAD))
            for face in faces
        ]
        return Panel(pasted(heads, faces, to_panel, size), size, image, to_panel)

    def _head(self, face: Face, page: Page) -> Panel:
        """One upright head that fills the page."""
        picture, hand, aligned = self.picture, self.hand, self.picture.choice.aligned
        size = page.fitted(WIDTH / HEIGHT)
        scale = size[0] / WIDTH
        in_frame = face.transform.then(Transform.resize(scale))
        if picture.to == "photo":
            return Panel(resized(self._photo(face, scale), size), size, face.image, in_frame)

        # With no look or mask to apply, the method's own picture of the frame can be the result.
        plain = picture.look == look_for(DEFAULT_LOOK) and picture.mask is None
        if plain and scale <= ENLARGED and (aligned or picture.method.patches_only):
            ink = (255 - hand.sketch(face, scale)) * (1 if aligned else covered(face))
            return Panel(resized(255 - to_bytes(ink), size), size, face.image, in_frame)
        if plain and picture.method.patches_only:
            drawing = hand.alone(face, working_size(size))
            return Panel(picture.look.draw(drawing, size), size, face.image, in_frame)

        person = Person(face)
        if aligned:
            return self._portrait(Scene([person], in_frame, size, page.fills(size)))
        size, bleeds = page.area, page.fills(page.area)
        to_panel = person.upright.then(onto_page(head_box(person, size[0] / size[1], bleeds), size))
        return self._portrait(Scene([person], to_panel, size, bleeds, vignette=True))

    def _portrait(self, scene: Scene) -> Panel:
        picture = self.picture
        face, working = scene.people[0].face, scene.at_working_size()
        mask = None if picture.mask is None else fitted_to(picture.mask, face.image, face.name)
        drawing = replace(draft(working, mask), texture=picture.method.stroke_strength)
        if self.hand.is_an_artists or picture.method.patches_only:
            drawing = self.hand.over(drawing, working)
        return Panel(picture.look.draw(drawing, scene.size), scene.size, face.image, scene.to_page)

    def _photo(self, face: Face, scale: float) -> np.ndarray:
        picture = self.picture
        photo, remark = synthetic_photo(
            face, scale, self.hand.direction, picture.method, picture.request, picture.colouring
        )
        self.remarks.append(remark)
        return to_grey(photo) if picture.request.grey else photo
