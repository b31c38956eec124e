"""Training pairs seen from one side, and what every method does with them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import RLock
from typing import Any, ClassVar

import numpy as np

from facesketch.faces.paper import stretch_contrast
from facesketch.inputs.images import is_grey, to_grey
from facesketch.synthesis.exemplars import Exemplars, Solution
from facesketch.synthesis.stack import Stack, encode
from facesketch.synthesis.stitch import render

# Aligned images, or a cached function that reads them if they turn out to be needed.
type LazyImages = np.ndarray | Callable[[], np.ndarray]


class Direction:
    """Aligned `photos` (M×H×W×3, or grey) and `sketches` (M×H×W), and which of them is drawn.

    `learnt` holds what training found out about these pairs, such as the artist's usual tones.
    """

    def __init__(
        self,
        photos: LazyImages,
        sketches: LazyImages,
        to_sketch: bool,
        learnt: dict[str, np.ndarray] | None = None,
    ) -> None:
        self._photos, self._sketches, self.to_sketch = photos, sketches, to_sketch
        self.learnt = learnt or {}
        self._built: dict[Hashable, Any] = {}
        self._lock = RLock()

    @property
    def photos(self) -> np.ndarray:
        return self._photos() if callable(self._photos) else self._photos

    @property
    def sketches(self) -> np.ndarray:
        return self._sketches() if callable(self._sketches) else self._sketches

    @property
    def targets(self) -> np.ndarray:
        """The side that is drawn."""
        return self.sketches if self.to_sketch else self.photos

    def __reduce__(self) -> tuple[Any, ...]:
        return Direction, (self.photos, self.sketches, self.to_sketch, self.learnt)

    def once[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """What `build` returns, built by the first thread that asks and then kept."""
        with self._lock:
            if key not in self._built:
                self._built[key] = build()
            return self._built[key]

    def as_source(self, image: np.ndarray, grey: bool) -> np.ndarray:
        """An input, or a training face, as it is matched."""
        if self.to_sketch:
            return to_grey(image) if grey else image
        return stretch_contrast(to_grey(image))

    def sources(self, grey: bool) -> list[np.ndarray]:
        images = self.photos if self.to_sketch else self.sketches
        return [self.as_source(image, grey) for image in images]

    @property
    def target_stack(self) -> Stack:
        return self.once("targets", lambda: Stack([encode(image) for image in self.targets]))

    def problem(self, image: np.ndarray, grey: bool = False) -> tuple[Stack, Exemplars]:
        """What a solver takes. It is in colour only if the photo and the style's photos are."""
        grey = grey or not self.to_sketch or self.photos.ndim == 3 or is_grey(image)

        def build() -> Exemplars:
            return Exemplars(Stack([encode(one) for one in self.sources(grey)]), self.target_stack)

        return Stack([encode(self.as_source(image, grey))]), self.once(("exemplars", grey), build)


@dataclass(frozen=True)
class Request:
    """What one drawing asks for beside the method's own settings.

    stitch: "cut" or "average"; by default, what the method's paper uses.
    grey: match in grey even though the photo and the style have colour.
    exclude: a training face that must not be used.
    enlarged: the result will be shown larger than the frame.
    pixels: larger copies of the targets, to draw the same solution at their size.
    """

    stitch: str | None = None
    grey: bool = False
    exclude: int | None = None
    enlarged: bool = False
    pixels: np.ndarray | None = None


@dataclass(frozen=True)
class Method:
    """A way of synthesis with its settings.

    stitch: how its paper joins the patches.
    patches_only: its picture is made of the style's pairs alone, with no network.
    widest: how far the frame may zoom out around a face. Patches need the face in its place.
    """

    stitch: ClassVar[str] = "cut"
    patches_only: ClassVar[bool] = True
    widest: ClassVar[float] = 1.0

    @property
    def stroke_strength(self) -> float:
        """How strongly a pencil's strokes show in its drawings."""
        return 1.0

    def draw(self, image: np.ndarray, direction: Direction, request: Request) -> np.ndarray:
        """The counterpart of an aligned image."""
        solution = self.solve(*direction.problem(image, request.grey), request.exclude)
        pixels = direction.targets if request.pixels is None else request.pixels
        return render(solution, pixels, request.stitch or self.stitch)

    def solve(self, image: Stack, exemplars: Exemplars, exclude: int | None = None) -> Solution:
        """The candidates and weights for the one image in `image`. A patch method defines this.

        exclude: the number of a training pair whose patches must not be used.
        """
        raise NotImplementedError
