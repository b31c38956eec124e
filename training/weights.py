"""The unquantised networks in `training/networks`, and their 8-bit forms that ship."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
from onnxruntime import quantization

from facesketch.files import write_whole
from facesketch.fine_tuning.onnx_files import export_in_half_precision, restore

FOLDER = Path(__file__).with_name("networks")


def save_network(name, net, shape, free_axes=(0,)):
    write_whole(FOLDER / f"{name}.onnx", export_in_half_precision(net, shape, free_axes))


def load_weights(name, net):
    restore(net, (FOLDER / f"{name}.onnx").read_bytes())


def quantised(name, batches, except_nodes=()):
    """A saved network in 8-bit arithmetic, which is three times as fast. `batches` set its ranges.

    Its weights keep to 7 bits, since processors without VNNI would overflow on 8.
    """

    class Batches(quantization.CalibrationDataReader):
        feeds = ({"image": np.asarray(batch, np.float32)} for batch in batches)

        def get_next(self):
            return next(self.feeds, None)

    with TemporaryDirectory() as folder:
        folded, result = Path(folder, "folded.onnx"), Path(folder, "result.onnx")
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(FOLDER / f"{name}.onnx", options)
        quantization.quantize_static(
            folded,
            result,
            Batches(),
            op_types_to_quantize=[
                "Conv",
                "Add",
                "Relu",
                "Gemm",
                "Flatten",
                "Resize",
                "AveragePool",
            ],
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=list(except_nodes),
        )
        return result.read_bytes()
