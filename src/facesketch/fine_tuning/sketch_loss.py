"""The sketch guide's loss.

`planes` is the network's N×8×H×W output. `wanted` and `weights` are N×5×H×W, from `training_view`.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from facesketch.fine_tuning.losses import edge_loss, ssim_loss
from facesketch.fine_tuning.sketch_net import GuideNet
from facesketch.portrait.guide import DIRECTION, FIRST_ARTIST, LINES, MATTE, SOFT

_CHEEKS = np.s_[135:185, 65:135]  # of the frame
# The weights of the loss's terms.
_LINES_L1, _LINES_SSIM, _LINES_EDGES = 3, 0.8, 4
_SOFT_L1, _SOFT_SSIM = 2, 0.8
_MATTE_L1, _DIRECTION_L2, _SKIN_TONE_L2 = 0.7, 5, 6


def run_batch(
    net: GuideNet, views: Sequence[tuple[np.ndarray, ...]]
) -> tuple[Tensor, Tensor, Tensor]:
    """The `planes`, `wanted` and `weights` for these results of `training_view`."""
    inputs, wanted, weights = map(tensor, zip(*views, strict=True))
    with half_precision():
        planes = net(channels_last(inputs))
    return planes.contiguous(), wanted, weights


def sketch_loss(planes: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    soft, sketch = planes[:, SOFT], wanted[:, SOFT]
    errors = _SOFT_L1 * (soft - sketch).abs() + _SOFT_SSIM * ssim_loss(soft, sketch)
    return line_loss(planes, wanted, weights) + (errors * weights[:, SOFT]).mean()


def line_loss(planes: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    """The loss of the lines, the matte and the direction: all but the soft drawing."""
    errors, lines, sketch = planes[:, :FIRST_ARTIST] - wanted, planes[:, LINES], wanted[:, LINES]
    pixels = _LINES_L1 * errors[:, LINES].abs() + _MATTE_L1 * errors[:, MATTE].abs()
    pixels += _LINES_SSIM * ssim_loss(lines, sketch) + _LINES_EDGES * edge_loss(lines, sketch)
    angles = (errors[:, DIRECTION].square() * weights[:, DIRECTION]).mean()
    # Squared, or an uncertain skin tone would be drawn as the commonest one.
    tone = errors[:, LINES, *_CHEEKS].mean((1, 2)).square().mean()
    return (pixels * weights[:, LINES]).mean() + _DIRECTION_L2 * angles + _SKIN_TONE_L2 * tone
