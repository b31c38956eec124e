"""Loopy belief propagation on any graph, in energies: equations 7 to 10 of Wang and Tang."""

import numpy as np

from facesketch.execution.kernels import kernel
from facesketch.execution.lanes import (
    LANES,
    lane_min,
    load,
    loadable,
    minimum,
    padded,
    splat,
    store,
)
from facesketch.execution.threads import share


@kernel
def _least_messages(
    pair: np.ndarray, ends: np.ndarray, beliefs: np.ndarray, old: np.ndarray, new: np.ndarray
) -> None:
    """Equation 8. Message `[e, s]` goes to node `ends[e, s]`."""
    states, width = pair.shape[1], beliefs.shape[1]
    for e in range(len(pair)):
        first, second, back = ends[e, 0], ends[e, 1], (2 * e + 1) * width
        for start in range(0, width, LANES):
            least = splat(np.inf)
            for k in range(states):
                row = load(pair, (e * states + k) * states + start)
                least = minimum(least, row + splat(beliefs[first, k] - old[e, 0, k]))
            store(new, back + start, least)
        for k in range(states):
            least = splat(np.inf)
            for start in range(0, width, LANES):
                row = load(pair, (e * states + k) * states + start)
                incoming = load(beliefs, second * width + start) - load(old, back + start)
                least = minimum(least, row + incoming)
            new[e, 0, k] = lane_min(least)


def _summed_messages(
    pair: np.ndarray, ends: np.ndarray, beliefs: np.ndarray, old: np.ndarray, new: np.ndarray
) -> None:
    """Equation 10."""
    states = pair.shape[1]
    incoming = (beliefs[ends] - old)[..., :states]
    for side, energies in enumerate([pair, pair.swapaxes(1, 2)]):
        energies = energies + incoming[:, 1 - side, None]
        least = energies.min(axis=2, keepdims=True)
        new[:, side, :states] = least[..., 0] - np.log(np.exp(least - energies).sum(axis=2))


@kernel
def _collect(ends: np.ndarray, messages: np.ndarray, beliefs: np.ndarray) -> None:
    width = beliefs.shape[1]
    for e in range(len(ends)):
        for side in range(2):
            # A message matters up to a constant, which would otherwise grow round the loops.
            constant = splat(messages[e, side, 0])
            for start in range(0, width, LANES):
                at, to = (2 * e + side) * width + start, ends[e, side] * width + start
                message = load(messages, at) - constant
                store(messages, at, message)
                store(beliefs, to, load(beliefs, to) + message)


def propagate(
    evidence: np.ndarray, ends: np.ndarray, pair: np.ndarray, iterations: int, *, summed: bool
) -> np.ndarray:
    """Each node's beliefs as energies, N×K, after `iterations` rounds of simultaneous messages.

    `evidence` is −log Φ, N×K. Edge e joins nodes `ends[e]`, and `pair[e]` is its −log Ψ, K×K.
    Beliefs are marginals when `summed`, and otherwise the least energy given the node's state.
    """
    states = evidence.shape[1]
    pair, ends = loadable(pair), np.ascontiguousarray(ends, np.uint32)
    # Rows are padded to whole vectors with states of infinite energy.
    evidence = padded(evidence, np.inf)
    beliefs = evidence.copy()
    old, new = np.zeros((2, len(ends), 2, beliefs.shape[1]), np.float32)
    send = _summed_messages if summed else _least_messages

    def send_along(first: int, last: int) -> None:
        edges = slice(first, last)
        send(pair[edges], ends[edges], beliefs, old[edges], new[edges])

    for _ in range(iterations):
        share(send_along, len(ends))
        beliefs[:] = evidence
        _collect(ends, new, beliefs)
        old, new = new, old
    return beliefs[:, :states]
