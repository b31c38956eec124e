"""The colours that a witness gives, which a sketch cannot."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from PIL import ImageColor

from facesketch.errors import SettingsError

# The ten swatches of the Monk Skin Tone scale (Monk, 2019), from 1, the lightest.
SKIN_TONES = (
    *("#f6ede4", "#f3e7db", "#f7ead0", "#eadaba", "#d7bd96"),
    *("#a07e56", "#825c43", "#604134", "#3a312a", "#292420"),
)
# The middle tone of such hair in a well-lit photo.
HAIR_COLOURS = {
    "black": "#1c1a1a",
    "dark-brown": "#33251e",
    "brown": "#523a29",
    "light-brown": "#7a5b3e",
    "auburn": "#5c3223",
    "red": "#8c4e2d",
    "sandy": "#997a56",
    "blond": "#b39a70",
    "grey": "#8b8987",
    "white": "#cfccc7",
}
_OTHER_NAMES = {"blonde": "blond", "gray": "grey", "ginger": "red"}


def swatch(code: str) -> np.ndarray:
    """The red, green and blue of a colour such as "#523a29", from 0 to 1."""
    return np.array(ImageColor.getrgb(code), np.float32) / 255


@dataclass(frozen=True)
class Colouring:
    """The colours that a witness gave. None means that they gave none, and none is made up.

    skin: a step of the Monk Skin Tone scale, from 1 (the lightest) to 10.
    hair: a name in `HAIR_COLOURS`, in any case. "blonde", "gray" and "ginger" are understood too.
    """

    skin: int | None = None
    hair: str | None = None

    def __post_init__(self) -> None:
        is_whole = isinstance(self.skin, Integral) and not isinstance(self.skin, bool)
        if self.skin is not None and not (is_whole and 1 <= self.skin <= len(SKIN_TONES)):
            raise SettingsError(
                "skin must be a step of the Monk Skin Tone scale, from 1 (the lightest) to "
                f"{len(SKIN_TONES)}, not {self.skin!r}"
            )
        if self.hair is not None:
            name = "-".join(str(self.hair).lower().replace("_", " ").split())
            if (name := _OTHER_NAMES.get(name, name)) not in HAIR_COLOURS:
                raise SettingsError(
                    f"unknown hair colour {self.hair!r}; choose from {', '.join(HAIR_COLOURS)}"
                )
            object.__setattr__(self, "hair", name)
