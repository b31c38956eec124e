"""The sketch guide's network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from facesketch.fine_tuning.layers import block
from facesketch.portrait.guide import NEUTRAL

_OUTPUT_GAIN = 0.25  # so that an untrained network's output stays near `NEUTRAL`


class GuideNet(nn.Module):
    """A U-Net from N×`inputs`×H×W to N×`outputs`×H×W, where H and W are multiples of 16.

    It works at half the size and below, and a pixel shuffle gives the full size at the end.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(block(inputs, 32, 2, size=4), block(32, 32)),
                nn.Sequential(block(32, 48, 2), block(48, 48)),
                nn.Sequential(block(48, 64, 2), block(64, 64)),
                nn.Sequential(block(64, 96, 2), block(96, 96, 1, 2), block(96, 96, 1, 3)),
            ]
        )
        self.overall = nn.Conv2d(96, 96, 1)
        steps = [(96, 64), (64, 48), (48, 32)]
        self.up = nn.ModuleList(
            nn.ModuleList([block(before, after, size=1), block(after, after)])
            for before, after in steps
        )
        self.out = nn.Sequential(nn.Conv2d(32, 4 * outputs, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, image: Tensor) -> Tensor:
        skips = []
        for stage in self.down:
            image = stage(image)
            skips.append(image)
        features = skips.pop()
        features = features + self.overall(features.mean((2, 3), keepdim=True))
        for narrow, merge in self.up:
            features = merge(skips.pop() + functional.interpolate(narrow(features), None, 2.0))
        return self.out(features).float() * _OUTPUT_GAIN + NEUTRAL

    @classmethod
    def from_onnx(cls, model: bytes) -> GuideNet:
        """The network that was exported as `model`, with its batch norms folded in for good."""
        import onnx

        graph = onnx.load_from_string(model).graph
        arrays = {one.name: onnx.numpy_helper.to_array(one) for one in graph.initializer}
        saved = [
            [arrays[n] for n in node.input[1:]] for node in graph.node if node.op_type == "Conv"
        ]
        net = cls(saved[0][0].shape[1], len(saved[-1][0]) // 4)
        for module in list(net.modules()):
            if isinstance(module, nn.Sequential) and isinstance(module[1], nn.BatchNorm2d):
                module[1] = nn.Identity()
        convolutions = (module for module in net.modules() if isinstance(module, nn.Conv2d))
        for convolution, pair in zip(convolutions, saved, strict=True):
            convolution.weight, convolution.bias = (nn.Parameter(torch.tensor(a)) for a in pair)
        return net
