"""Networks as ONNX files that can be trained further."""

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from facesketch.learning.fitting import export

_HALF = " (half)"


def exported_in_half(net: nn.Module, shape: tuple[int, ...], free_axes: tuple[int, ...]) -> bytes:
    """Kernels are stored in 16 bits, which halves the file. They are widened when it is loaded."""
    model = onnx.load_from_string(export(net, shape, free_axes, fold=False))
    for weight in model.graph.initializer:
        if len(weight.dims) > 1 and weight.data_type == onnx.TensorProto.FLOAT:
            own, values = weight.name, numpy_helper.to_array(weight)
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), own + _HALF))
            widen = helper.make_node("Cast", [weight.name], [own], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return model.SerializeToString()


def restore(net: nn.Module, model: bytes) -> None:
    """Give `net` the weights of a `model` that `exported_in_half` made of one like it."""
    stored = {
        weight.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(weight))
        for weight in onnx.load_from_string(model).graph.initializer
    }
    own = net.state_dict()
    net.load_state_dict({key: stored[key] if own[key].ndim else own[key] for key in own})
