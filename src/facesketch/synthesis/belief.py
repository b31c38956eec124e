"""Loopy belief propagation on any graph, in energies: equations 7 to 10 of Wang and Tang."""

import numpy as np

from facesketch.execution.kernels import kernel
from facesketch.execution.threads import share


@kernel
def _least_messages(
    pair: np.ndarray, ends: np.ndarray, beliefs: np.ndarray, messages: np.ndarray
) -> None:
    """Equation 8. `messages[e, s]` goes to node `ends[e, s]`."""
    states = pair.shape[1]
    heard = np.empty((2, states), np.float32)
    for e in range(len(pair)):
        for side in range(2):
            for k in range(states):
                heard[side, k] = beliefs[ends[e, side], k] - messages[e, side, k]
                messages[e, side, k] = np.inf
        for k in range(states):
            least = np.float32(np.inf)
            for m in range(states):
                least = min(least, pair[e, k, m] + heard[1, m])
                messages[e, 1, m] = min(messages[e, 1, m], pair[e, k, m] + heard[0, k])
            messages[e, 0, k] = least


def _summed_messages(
    pair: np.ndarray, ends: np.ndarray, beliefs: np.ndarray, messages: np.ndarray
) -> None:
    """Equation 10."""
    heard = beliefs[ends] - messages
    for side, energies in enumerate([pair, pair.swapaxes(1, 2)]):
        energies = energies + heard[:, 1 - side, None]
        least = energies.min(axis=2, keepdims=True)
        messages[:, side] = least[..., 0] - np.log(np.exp(least - energies).sum(axis=2))


@kernel
def _collect(
    evidence: np.ndarray, ends: np.ndarray, messages: np.ndarray, beliefs: np.ndarray
) -> None:
    states = evidence.shape[1]
    for n in range(len(evidence)):
        for k in range(states):
            beliefs[n, k] = evidence[n, k]
    for e in range(len(ends)):
        for side in range(2):
            # A message matters up to a constant, which would otherwise grow round the loops.
            constant = messages[e, side, 0]
            for k in range(states):
                messages[e, side, k] -= constant
                beliefs[ends[e, side], k] += messages[e, side, k]


def propagate(
    evidence: np.ndarray, ends: np.ndarray, pair: np.ndarray, iterations: int, *, summed: bool
) -> np.ndarray:
    """Each node's beliefs as energies, N×K, after `iterations` rounds of simultaneous messages.

    `evidence` is −log Φ, N×K. Edge e joins nodes `ends[e]`, and `pair[e]` is its −log Ψ, K×K.
    Beliefs are marginals when `summed`, and otherwise the least energy given the node's state.
    """
    evidence, pair = (np.ascontiguousarray(array, np.float32) for array in (evidence, pair))
    ends = np.ascontiguousarray(ends, np.int64)
    beliefs = evidence.copy()
    messages = np.zeros((len(ends), 2, evidence.shape[1]), np.float32)
    send = _summed_messages if summed else _least_messages
    for _ in range(iterations):
        share(lambda a, b: send(pair[a:b], ends[a:b], beliefs, messages[a:b]), len(ends))
        _collect(evidence, ends, messages, beliefs)
    return beliefs
