"""Running the ONNX networks."""

import os
from functools import cache
from pathlib import Path

import numpy as np


class Network:
    """A network with one input. Each call uses one core, and threads may call it at once."""

    def __init__(self, model: bytes) -> None:
        # Or importing it stores a device ID and reports to Microsoft; see its Privacy.md.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self.model = model
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Network, (self.model,)

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, {self._input: np.ascontiguousarray(batch, np.float32)})


@cache
def load_network(path: Path) -> Network:
    return Network(path.read_bytes())
