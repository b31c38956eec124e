"""The photo guide's network: a U-Net that makes two guesses at the photo of a sketch."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from facesketch.faces.parser import LUMA
from facesketch.fine_tuning.layers import block
from facesketch.portrait.photos.head import SKIN_LEVEL

# The gains from the network's raw outputs, which have a deviation near 1, to each kind of plane.
_GREY_GAIN, _CHROMA_GAIN, _REDNESS_GAIN, _LOG_ODDS_GAIN = 0.2, 0.05, 0.1, 2


class Guesses(NamedTuple):
    """Each is N×H×W, or N×C×H/2×W/2 where it says "coarse". Skin is at `SKIN_LEVEL` in both.

    The studio guess puts each feature where the sitter's probably was, and so is soft. The portrait
    keeps to the sketch's own shapes.
    """

    studio: Tensor  # grey, on a background of `SKIN_LEVEL`
    studio_matte: Tensor
    studio_chroma: Tensor  # coarse: red less grey, and blue less grey
    portrait: Tensor  # grey, and meaningless outside its matte
    matte: Tensor  # log odds
    redness: Tensor  # coarse: the log of red over green, less the cheeks' own
    regions: Tensor  # coarse: the log odds of skin, of hair, and of eyes or teeth


class Residual(nn.Module):
    """Two convolutions and a skip connection."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.first, self.second = block(width, width, 1, dilation), block(width, width)[:2]
        nn.init.constant_(self.second[1].weight, 0.3)

    def forward(self, planes: Tensor) -> Tensor:
        return self.second(self.first(planes)).add_(planes).relu_()


class PhotoNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                block(1, 32, 2, size=4),
                nn.Sequential(block(32, 48, 2), block(48, 48)),
                nn.Sequential(block(48, 96, 2), Residual(96)),
                nn.Sequential(block(96, 160, 2), Residual(160), Residual(160, 2)),
            ]
        )
        self.overall = nn.Conv2d(160, 160, 1)
        self.widen = nn.ModuleList(
            nn.Sequential(block(before, after, size=1), nn.Upsample(scale_factor=2))
            for before, after in ((160, 96), (96, 48), (48, 32))
        )
        self.merge = nn.ModuleList([Residual(96), Residual(48), block(32, 32)])
        # Four planes at the full size, as 2×2 pixels each, and six coarse ones.
        self.out = nn.Conv2d(32, 4 * 4 + 6, 3, padding=1)

    def guesses(self, sketch: Tensor) -> Guesses:
        """From N×1×H×W, as `sketch_input` gives it. H and W are multiples of 16."""
        skips = [sketch]
        for stage in self.down:
            skips.append(stage(skips[-1]))
        features = skips.pop()
        features = features + self.overall(features.mean((2, 3), keepdim=True))
        for widen, merge in zip(self.widen, self.merge, strict=True):
            features = merge(skips.pop() + widen(features))
        fine, chroma, redness, regions = self.out(features).float().split([16, 2, 1, 3], dim=1)
        studio, studio_matte, portrait, matte = functional.pixel_shuffle(
            fine.contiguous(), 2
        ).unbind(1)
        return Guesses(
            studio=SKIN_LEVEL + _GREY_GAIN * studio,
            studio_matte=(_LOG_ODDS_GAIN * studio_matte).sigmoid(),
            studio_chroma=_CHROMA_GAIN * chroma,
            portrait=SKIN_LEVEL + _GREY_GAIN * portrait,
            matte=_LOG_ODDS_GAIN * matte,
            redness=_REDNESS_GAIN * redness,
            regions=_LOG_ODDS_GAIN * regions,
        )

    def forward(self, sketch: Tensor) -> tuple[Tensor, Tensor]:
        """The studio guess as red, green, blue and matte; and the planes of a `Head`."""
        made = self.guesses(sketch)
        coarse = torch.cat([made.studio_chroma, made.redness, made.regions.sigmoid()], dim=1)
        red, blue, *rest = functional.interpolate(coarse, None, 2.0, "bilinear").unbind(1)
        of_red, of_green, of_blue = LUMA.tolist()
        green = -(of_red * red + of_blue * blue) / of_green
        studio = [*(made.studio + chroma for chroma in (red, green, blue)), made.studio_matte]
        return torch.stack(studio, 1), torch.stack([made.portrait, made.matte.sigmoid(), *rest], 1)
