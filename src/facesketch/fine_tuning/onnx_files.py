"""Exporting networks to ONNX files, and reading their weights back to train them further."""

import io
import warnings
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

_HALF = " (half)"  # the suffix of a 16-bit weight's name


def export(
    model: nn.Module, shape: tuple[int, ...], free_axes: tuple[int, ...] = (0,), fold: bool = True
) -> bytes:
    """The model as ONNX, for an input of `shape` whose `free_axes` may have any length.

    `fold` merges batch normalisation into the convolutions. Without it, the weights keep their
    names and values, so that `restore` can read them.
    """
    model.eval().to(memory_format=torch.contiguous_format)
    axes = {"image": {axis: f"axis{axis}" for axis in free_axes}}
    buffer: Any = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter needs onnxscript, and writes the source's paths into the model.
        warnings.simplefilter("ignore", DeprecationWarning)
        example = (torch.zeros(shape),)
        torch.onnx.export(
            model,
            example,
            buffer,
            input_names=["image"],
            dynamic_axes=axes,
            do_constant_folding=fold,
            dynamo=False,
        )
    return buffer.getvalue()


def export_in_half_precision(
    net: nn.Module, shape: tuple[int, ...], free_axes: tuple[int, ...]
) -> bytes:
    """Like `export`, with the kernels in 16 bits, which halves the file. It still runs in 32."""
    model = onnx.load_from_string(export(net, shape, free_axes, fold=False))
    for weight in model.graph.initializer:
        if len(weight.dims) > 1 and weight.data_type == onnx.TensorProto.FLOAT:
            own, values = weight.name, numpy_helper.to_array(weight)
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), own + _HALF))
            widen = helper.make_node("Cast", [weight.name], [own], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return model.SerializeToString()


def restore(net: nn.Module, model: bytes) -> None:
    """Give `net` the weights in `model`, which `export_in_half_precision` made of its class."""
    stored = {
        weight.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(weight))
        for weight in onnx.load_from_string(model).graph.initializer
    }
    own = net.state_dict()
    net.load_state_dict({key: stored[key] if own[key].ndim else own[key] for key in own})
