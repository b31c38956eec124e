"""The drawing that stands between a photo and the page."""

from dataclasses import dataclass, replace

import numpy as np

from facesketch.faces.frame import Transform
from facesketch.faces.parser import Region
from facesketch.faces.regions import Regions
from facesketch.portrait.filters import blur, mix, resized, structure_tensor, unit_vectors
from facesketch.portrait.strokes import Strokes

DARKEST_TONE = 0.97  # pencil is never quite black, and the tone's optical density must stay finite
# For a drawing that is made from a finished sketch.
_HAIR_TONE = 0.3  # areas that are darker than this count as hair
_HAIR_BLURS_PER_EYE_DISTANCE, _FLOW_BLURS_PER_EYE_DISTANCE = 25, 30


@dataclass(frozen=True)
class Drawing:
    """What is to be drawn, before a look turns it into marks.

    Smooth parts are kept at a coarser size, h×w.

    tone: H×W, from 0 for bare paper to 1 for black.
    presence: H×W; 1 on the people, falling to 0 on the background and where the drawing fades out.
    lines: the contours that an artist would draw. Each point's pressure is their strength.
    features: the curves of the eyes and the mouth, with their own widths.
    direction: h×w×2 unit vectors, along which hair and folds run.
    regions: hair, eyes, clothes and so on, h×w.
    hues: h×w×3, the log of each colour's ratio to the strongest of the three.
    eye_distance: of the main face, in the pixels of `tone`.
    finished: H×W; 1 where the tone already holds an artist's own strokes.
    texture: how strongly a pencil's strokes show; 0 leaves a smooth wash.
    """

    tone: np.ndarray
    presence: np.ndarray
    lines: Strokes
    features: Strokes
    direction: np.ndarray
    regions: Regions
    hues: np.ndarray
    eye_distance: float
    finished: np.ndarray
    texture: float = 1.0

    @property
    def size(self) -> tuple[int, int]:
        return self.tone.shape[1], self.tone.shape[0]

    def onto(self, size: tuple[int, int]) -> Transform:
        """From the drawing's pixels to those of a page of that size."""
        return Transform.between(self.size, size)

    def region(self, *regions: Region) -> np.ndarray:
        """H×W: the probability of any of these regions."""
        return self.regions.of(*regions, size=self.size)

    @classmethod
    def of_sketch(cls, tone: np.ndarray, presence: np.ndarray, eye_distance: float) -> Drawing:
        """From a finished sketch alone, with no network. Its dark areas count as hair."""
        small = resized(tone, (tone.shape[1] // 2, tone.shape[0] // 2))
        chances = np.zeros((len(Region), *small.shape), np.float32)
        broad = blur(small, eye_distance / _HAIR_BLURS_PER_EYE_DISTANCE)
        chances[Region.HAIR] = broad > _HAIR_TONE
        chances[Region.FACE] = 1 - chances[Region.HAIR]
        direction = unit_vectors(
            structure_tensor(small, eye_distance / _FLOW_BLURS_PER_EYE_DISTANCE)
        )
        hues, finished = np.zeros((*small.shape, 3), np.float32), np.ones_like(tone)
        return cls(
            tone,
            presence,
            Strokes.none(),
            Strokes.none(),
            direction,
            Regions(chances),
            hues,
            eye_distance,
            finished,
        )

    def with_sketch(self, tone: np.ndarray, share: np.ndarray) -> Drawing:
        """With a finished sketch's H×W `tone` in place of that H×W `share` of its own."""
        finished = np.maximum(self.finished, share)
        return replace(self, tone=mix(self.tone, tone, share), finished=finished)
