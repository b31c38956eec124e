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

_SIZE = (128, 160)
_MOVES = np.array([(x, y) for y in range(-4, 5, 2) for x in range(-4, 5, 2)])
_STILL = len(_MOVES) // 2


@cache
def _wavelets() -> np.ndarray:
    """Five frequencies in eight orientations, with σ = 2π, in the Fourier domain."""
    x, y = np.meshgrid(*(2 * np.pi * fft.fftfreq(length) for length in _SIZE))
    bank = []
    for k in np.pi * 2.0 ** (-(np.arange(5) + 2) / 2):
        for angle in np.arange(8) * np.pi / 8:
            away = (x - k * np.cos(angle)) ** 2 + (y - k * np.sin(angle)) ** 2
            width = 2 * (k / (2 * np.pi)) ** 2
            bank.append(np.exp(-away / width) - np.exp(-(x * x + y * y + k * k) / width))
    return np.array(bank, np.float32)


@dataclass(frozen=True)
class Graph:
    nodes: np.ndarray  # N×2
    jets: np.ndarray  # N×moves×40

    @classmethod
    def of(cls, aligned: np.ndarray) -> "Graph":
        small = cv2.resize(to_grey(aligned), _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
        responses = fft.ifft2(fft.fft2(small) * _wavelets())
        nodes = Face(aligned).frame_landmarks * _SIZE[0] / aligned.shape[1]
        places = np.rint(nodes[:, None] + _MOVES).astype(int).clip(0, np.array(_SIZE) - 1)
        jets = np.abs(responses[:, places[..., 1], places[..., 0]]).transpose(1, 2, 0)
        return cls(nodes, unit(jets))


def match_graphs(
    queries: list[Graph], gallery: list[Graph], stiffness: float = 0.01, sweeps: int = 2
) -> np.ndarray:
    """Each query's (rows) mean jet similarity less its distortion, against each gallery face."""
    starts, jets = np.array([one.nodes for one in gallery]), np.array([one.jets for one in gallery])
    mean = starts.mean(axis=0)
    bounds, linked = Delaunay(mean).vertex_neighbor_vertices
    everyone, scores = np.arange(len(gallery)), np.zeros((len(queries), len(gallery)))
    for row, query in enumerate(queries):
        likeness = np.einsum("gnmj,nj->gnm", jets, query.jets[:, _STILL])
        shifts = starts - query.nodes  # an edge is undistorted when its ends shift alike
        for _ in range(sweeps):
            scores[row] = 0
            for node in range(len(mean)):
                others = linked[bounds[node] : bounds[node + 1]]
                springs = stiffness / np.square(mean[others] - mean[node]).sum(axis=1).clip(25)
                pull = np.einsum("goc,o->gc", shifts[:, others], springs / springs.sum())
                options = (starts[:, node] - query.nodes[node])[:, None] + _MOVES
                fit = likeness[:, node] - springs.sum() * np.square(options - pull[:, None]).sum(2)
                best = fit.argmax(axis=1)
                shifts[:, node] = options[everyone, best]
                scores[row] += fit[everyone, best] / len(mean)
    return scores
