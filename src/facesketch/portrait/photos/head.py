"""What the built-in photo guide sees in a sketch: a grey portrait, and its regions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesketch import assets
from facesketch.execution.network import Network, load_network
from facesketch.execution.threads import each
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.faces.paper import without_captions
from facesketch.inputs.images import to_bytes, to_grey
from facesketch.portrait.filters import blur, mix, ramp
from facesketch.portrait.guide import near_person, pad
from facesketch.portrait.photos.lighting import evenly_lit

FILE = assets.FOLDER / "photo-portrait.onnx"
SKIN_LEVEL = 0.6  # of the lit skin in the guide's guesses, whoever the sitter is
WALL = 200 / 255  # the level of the plain wall behind a portrait
_INPUT_GAIN = 3  # of the sketch's darkness; the network was trained on it
# Ramps that make each pixel nearly in or out, since an unsure region would come out as a smear.
_MATTE_EDGE, _REGION_EDGE = (0.45, 0.85), (0.2, 0.7)
_MATTE_SIGMA = 0.7  # frame pixels
_LEAST_MATTE = 0.02  # added before dividing by the matte

_CHEST = np.s_[205:, 60:140]  # of the frame, below the chin
_ENDED_SHARE = 0.15  # of the chest's width; the drawing ends at the row where this much has ended
_END_MARGIN, _FADE_ROWS = 3, 24  # rows past that one, and before it, over which the photo fades


@dataclass(frozen=True)
class Head:
    """Each plane is H×W float32 in the frame. All but `redness` run from 0 to 1."""

    ink: np.ndarray  # the sketch's own marks
    grey: np.ndarray  # with the skin at about `SKIN_LEVEL`, and meaningless outside the matte
    matte: np.ndarray
    redness: np.ndarray  # the log of red over green, less the cheeks' own: high on the lips
    skin: np.ndarray
    hair: np.ndarray
    whites: np.ndarray  # the eyes, and the open mouth

    @classmethod
    def from_planes(cls, sketch: np.ndarray, planes: np.ndarray) -> Head:
        """From a cleaned sketch, and the six planes of the guide's second output for it."""
        grey, raw_matte, redness, *regions = planes
        matte = ramp(blur(raw_matte, _MATTE_SIGMA), *_MATTE_EDGE) * near_person(raw_matte)
        skin, hair, whites = (
            ramp(one / (raw_matte + _LEAST_MATTE), *_REGION_EDGE) * matte for one in regions
        )
        ink = 1 - sketch / np.float32(255)
        return cls(ink, grey.clip(0, 1), matte, redness, np.minimum(skin, 1 - whites), hair, whites)

    @property
    def portrait(self) -> np.ndarray:
        """H×W grey bytes: the person in front of a plain wall."""
        return to_bytes(mix(WALL, self.grey, self.matte) * 255)

    @property
    def bottom_fade(self) -> np.ndarray:
        """H×1: 1, fading to 0 at the row where the drawing ends, if that is inside the frame."""
        chest = self.matte[_CHEST]
        ended = (np.maximum.accumulate(chest) - chest).mean(axis=1) > _ENDED_SHARE
        end = _CHEST[0].start + ended.argmax() + _END_MARGIN if ended.any() else HEIGHT + _FADE_ROWS
        share = ramp(np.arange(HEIGHT, dtype=np.float32)[:, None], end, end - _FADE_ROWS)
        return share * share * (3 - 2 * share)  # smoothstep


def cleaned(sketch: np.ndarray) -> np.ndarray:
    """A sketch in the frame, as the guide takes it: grey, evenly lit and without its caption."""
    return without_captions(evenly_lit(to_grey(sketch)))


def sketch_input(sketch: np.ndarray) -> np.ndarray:
    """The photo guide's 1×H×W input, from a `cleaned` sketch."""
    return (1 - sketch[None] * np.float32(1 / 255)) * _INPUT_GAIN


def guide_outputs(network: Network, sketch: np.ndarray) -> list[np.ndarray]:
    """Each of a photo guide's C×H×W outputs for a `cleaned` sketch.

    They are the mean for the sketch and its mirror image, which is steadier and evenly lit.
    """
    planes = sketch_input(sketch)

    def run(step: int) -> list[np.ndarray]:
        outputs = network(pad(planes[..., ::step])[None])
        return [one[0, :, :HEIGHT, :WIDTH][..., ::step] for one in outputs]

    return [(a + b) / 2 for a, b in zip(*each(run, [1, -1]), strict=True)]


class ParsedSketch(NamedTuple):
    """A sketch in the frame, with what every step of making its photo needs to know about it."""

    original: np.ndarray
    cleaned: np.ndarray
    head: Head


def parse_sketch(sketch: np.ndarray) -> ParsedSketch:
    """Clean a sketch in the frame, and run the built-in guide on it."""
    clean = cleaned(sketch)
    planes = guide_outputs(load_network(FILE), clean)[1]
    return ParsedSketch(sketch, clean, Head.from_planes(clean, planes))
