"""MobileFaceNet in PyTorch, for the identity loss and the perceptual loss of a synthetic face."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch.nn import functional

from facesketch.faces.arcface import FIVE_POINTS, SIDE
from facesketch.faces.frame import Transform
from facesketch.faces.morph import pixel_grid
from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from facesketch.recognition.recogniser import INPUTS

_COMPARED = (0, 3, 9)  # which of its residual blocks' outputs are compared: two at 28², one at 14²
_GRID = pixel_grid(SIDE, SIDE)


class Identity:
    """It runs the ONNX graph's few kinds of node itself, so that gradients pass through."""

    def __init__(self, data):
        graph = onnx.load(data / "models/mobilefacenet.onnx").graph
        self._weights = {one.name: tensor(numpy_helper.to_array(one)) for one in graph.initializer}
        for name, kernel in self._weights.items():
            if kernel.ndim == 4:
                self._weights[name] = channels_last(kernel)
        self._input = graph.input[0].name
        self._nodes = [
            (node, {one.name: helper.get_attribute_value(one) for one in node.attribute})
            for node in graph.node
            if node.op_type not in ("Constant", "Reshape")
        ]
        self._mean, self._deviation = (tensor(one)[:, None, None] for one in INPUTS["imagenet"])

    def __call__(self, crops):
        """For N×1×112×112 grey crops from 0 to 1: the vectors, and some feature maps."""
        planes = (crops * 255 - self._mean) / self._deviation
        values, sums = {self._input: channels_last(planes)}, []
        with half_precision():
            for node, settings in self._nodes:
                planes = values[node.input[0]]
                if node.op_type == "Conv":
                    weights = (self._weights[name] for name in node.input[1:])
                    layout = settings["strides"], settings["pads"][:2], 1, settings["group"]
                    planes = functional.conv2d(planes, *weights, *layout)
                elif node.op_type == "Add":
                    sums.append(planes := planes + values[node.input[1]])
                else:  # its Clip nodes are ReLU6
                    planes = (
                        functional.relu6(planes, True) if node.op_type == "Clip" else planes.relu_()
                    )
                values[node.output[0]] = planes
        return planes.flatten(1).float(), [sums[number].float() for number in _COMPARED]


def face_crops(images, fives):
    """ArcFace's crop of each of N×H×W images, whose five points are given. Gradients pass."""
    size = np.array(images.shape[:0:-1])
    lookups = [(Transform.fit(FIVE_POINTS, five)(_GRID) + 0.5) * 2 / size - 1 for five in fives]
    return functional.grid_sample(
        images[:, None], tensor(lookups), padding_mode="border", align_corners=False
    )
