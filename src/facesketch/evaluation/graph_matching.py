"""Elastic graph matching (Lades et al., 1993; Wiskott et al., 1997), a baseline of Table 2.

A face is a graph with a jet of Gabor magnitudes at each landmark. A query's graph is laid on a
gallery face's landmarks, and then its nodes move to fit their jets, against its edges' springs.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy import fft
from scipy.spatial import Delaunay

from facesketch.faces.face import Face
from facesketch.inputs.images import to_grey
from facesketch.recognition.subspace import unit

_SIZE = (128, 160)  # the width and height that a face is reduced to
# The (x, y) pixels by which a node may move, and the number of the move that is none.
_MOVES = np.array([(x, y) for y in range(-4, 5, 2) for x in range(-4, 5, 2)])
_STILL = len(_MOVES) // 2
_SHORTEST_EDGE = 5  # pixels; a shorter edge's spring is no stiffer


@cache
def _wavelets() -> np.ndarray:
    """40×H×W Gabor wavelets in the Fourier domain: 5 frequencies, 8 orientations, and σ = 2π."""
    x, y = np.meshgrid(*(2 * np.pi * fft.fftfreq(length) for length in _SIZE))
    bank = []
    for k in np.pi * 2.0 ** (-(np.arange(5) + 2) / 2):
        for angle in np.arange(8) * np.pi / 8:
            distance_squared = (x - k * np.cos(angle)) ** 2 + (y - k * np.sin(angle)) ** 2
            width = 2 * (k / (2 * np.pi)) ** 2
            bank.append(
                np.exp(-distance_squared / width) - np.exp(-(x * x + y * y + k * k) / width)
            )
    return np.array(bank, np.float32)


@dataclass(frozen=True)
class Graph:
    nodes: np.ndarray  # N×2, the landmarks' (x, y) at `_SIZE`
    jets: np.ndarray  # N×moves×40, a unit vector of Gabor magnitudes at each place of each node

    @classmethod
    def of(cls, aligned: np.ndarray) -> Graph:
        small = cv2.resize(to_grey(aligned), _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
        responses = fft.ifft2(fft.fft2(small) * _wavelets())
        nodes = Face(aligned).frame_landmarks * _SIZE[0] / aligned.shape[1]
        places = np.rint(nodes[:, None] + _MOVES).astype(int).clip(0, np.array(_SIZE) - 1)
        jets = np.abs(responses[:, places[..., 1], places[..., 0]]).transpose(1, 2, 0)
        return cls(nodes, unit(jets))


def match_graphs(
    queries: list[Graph], gallery: list[Graph], stiffness: float = 0.01, sweeps: int = 2
) -> np.ndarray:
    """Queries×gallery scores: the mean similarity of the jets, less the graph's distortion.

    `stiffness` weighs the distortion, and `sweeps` is how many times each node may move.
    """
    starts, jets = np.array([one.nodes for one in gallery]), np.array([one.jets for one in gallery])
    mean = starts.mean(axis=0)
    bounds, linked = Delaunay(mean).vertex_neighbor_vertices
    everyone, scores = np.arange(len(gallery)), np.zeros((len(queries), len(gallery)))
    for row, query in enumerate(queries):
        similarity = np.einsum("gnmj,nj->gnm", jets, query.jets[:, _STILL])
        shifts = starts - query.nodes  # an edge is undistorted when its ends shift alike
        for _ in range(sweeps):
            scores[row] = 0
            for node in range(len(mean)):
                others = linked[bounds[node] : bounds[node + 1]]
                springs = stiffness / np.square(mean[others] - mean[node]).sum(axis=1).clip(
                    _SHORTEST_EDGE**2
                )
                neighbours_shift = np.einsum(
                    "goc,o->gc", shifts[:, others], springs / springs.sum()
                )
                shifts_if_moved = (starts[:, node] - query.nodes[node])[:, None] + _MOVES
                fit = similarity[:, node] - springs.sum() * np.square(
                    shifts_if_moved - neighbours_shift[:, None]
                ).sum(2)
                best = fit.argmax(axis=1)
                shifts[:, node] = shifts_if_moved[everyone, best]
                scores[row] += fit[everyone, best] / len(mean)
    return scores
