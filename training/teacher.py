"""MobileFaceNet as the teacher in knowledge distillation: our recogniser learns its answers."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
from numpy.lib.format import open_memmap

from facesketch.execution.network import Network
from facesketch.execution.threads import cores
from facesketch.faces.arcface import SIDE
from facesketch.recognition.recogniser import INPUTS
from facesketch.recognition.subspace import unit
from training.faces import FOLDER, MARGIN

DIMENSIONS = 128
HINT_SCALE = 32  # a hint's standard deviation, as it is stored in 8 bits
# The hints are its last feature maps at 14×14 and at 7×7, each of 128 channels.
_HINTS = {14: "/features/features.11/Add_output_0", 7: "/features/features.14/Add_output_0"}


class Teacher:
    """Its `vectors` and `hints` have the rows of `Faces`, and are blank for sketches."""

    def __init__(self, data, faces):
        model = onnx.load(data / "models/mobilefacenet.onnx")
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in _HINTS.values())
        self._network = Network(model.SerializeToString())
        photos = np.flatnonzero(faces.rows["style"] < 0)

        def crop(number):
            return faces.in_colour(data, number)[MARGIN : MARGIN + SIDE, MARGIN : MARGIN + SIDE]

        sample = [*map(np.array, zip(*(self._run(crop(n))[1] for n in photos[::200]), strict=True))]
        self._means = [maps.mean(axis=0) for maps in sample]
        self._spreads = [(maps - maps.mean(axis=0)).std(axis=(0, 1, 2)) for maps in sample]
        if not (FOLDER / "vectors.npy").exists():
            self._store(len(faces.rows), photos, crop)
        self.vectors = np.load(FOLDER / "vectors.npy")
        self.hints = [np.load(FOLDER / f"hints-{side}.npy", "r") for side in _HINTS]

    def _run(self, crop):
        mean, deviation = INPUTS["imagenet"]
        vector, *maps = self._network(((crop - mean) / deviation).transpose(2, 0, 1)[None])
        return unit(vector[0]), [one[0].transpose(1, 2, 0) for one in maps]

    def answer(self, crop):
        """The unit vector of an RGB crop, and its hints as side×side×128 bytes."""
        vector, maps = self._run(crop)
        return vector, [
            np.rint((one - mean) * (HINT_SCALE / spread)).clip(-127, 127).astype(np.int8)
            for one, mean, spread in zip(maps, self._means, self._spreads, strict=True)
        ]

    def _store(self, count, photos, crop):
        vectors = np.zeros((count, DIMENSIONS), np.float32)
        fine, coarse = (
            open_memmap(FOLDER / f"hints-{side}.npy", "w+", np.int8, (count, side, side, 128))
            for side in _HINTS
        )

        def store(number):
            vectors[number], (fine[number], coarse[number]) = self.answer(crop(number))

        with ThreadPoolExecutor(cores()) as pool:
            list(pool.map(store, photos))
        np.save(FOLDER / "vectors.npy", vectors)
