"""The costs of an image's cells against a block of training faces, one face in each lane.

With q for a cell's bytes, p for a training face's, and any number m for each channel,

    Σ(q − p)² = Σq² + Σp² − 2 Σ(q − m)·p − 2 Σm·p.

Σq² is the same for every candidate, so a cost leaves it out. The correlation Σ(q − m)·p is the only
slow term, and `cells` chooses m to suit the processor. The others come from a strip: the training
pixels from one row down, one cell high, with their sums over the cell that starts at each x.
"""

from typing import Any, NamedTuple

import numpy as np

from facesketch.execution.dots import (
    BIAS,
    BIAS_BITS,
    HAS_SHORT_DOT,
    RUN,
    TAPS,
    correlate,
    correlate_short,
    dot2,
    dot4,
    dot4_short,
    zero_run,
)
from facesketch.execution.kernels import inlined, kernel
from facesketch.execution.lanes import LANES, aligned_zeros, load, splat, store
from facesketch.synthesis.cells import (
    FACTORS,
    HEADER,
    LAST_FACTOR,
    MODE,
    SHORT,
    SHORT_BY_GROUP,
    words_in_column,
)

# A strip's sums at one x are Σp² − 2·BIAS·Σp and, for short dot products, each channel's Σp.
_SUMS = (3 if HAS_SHORT_DOT else 1) * LANES
_EVEN_BYTES, _ONE_ONE, _MINUS_TWO_TWICE = 0x00FF00FF, 0x00010001, -0x00010002


class Strip(NamedTuple):
    """One thread's room for a strip. Runs may read past its right edge."""

    size: int  # of a cell, in pixels
    channels: int
    words: np.ndarray  # words in a column × padded width × LANES
    sums: np.ndarray  # padded width × _SUMS
    groups: np.ndarray  # where in `words` each of a cell's groups lies, from its left edge
    masks: np.ndarray  # words in a column × 4: bytes of 1 for each channel, then of 255 for all


def empty_strip(size: int, width: int, channels: int) -> Strip:
    count, padded = words_in_column(size, channels), width + RUN + TAPS
    groups = np.add.outer(np.arange(0, size, TAPS), np.arange(count) * padded).ravel() * LANES
    masks, places = np.zeros((4, count * 4), np.uint8), np.arange(size * channels)
    masks[places % channels, places], masks[3, places] = 1, 255
    words, sums = aligned_zeros(count, padded, LANES), aligned_zeros(padded, _SUMS)
    return Strip(size, channels, words, sums, groups, masks.view(np.int32).T.copy())


def as_block(images: np.ndarray) -> np.ndarray:
    """Up to LANES images, H×W×channels bytes each, as words down a column × W × LANES."""
    count, height, width, channels = images.shape
    rows = height * channels // 4 + 2  # a word that starts at any byte is cut from two
    columns = np.zeros((count, width, rows * 4), np.uint8)
    for channel in range(channels):
        columns[..., channel : height * channels : channels] = images[..., channel].swapaxes(1, 2)
    block = aligned_zeros(rows, width, LANES)
    block[..., :count] = columns.view(np.int32).T
    return block


@kernel
def read_strip(block: np.ndarray, y: int, strip: Strip) -> None:
    """Fill `strip` with the block's pixels from row `y` down, and with their sums."""
    size, channels, words, sums, _, masks = strip
    width, pitch = block.shape[1], block.shape[1] * LANES
    first, shift = y * channels // 4 * pitch, y * channels % 4 * 8
    down, up, below = splat(shift), splat(-shift % 32), pitch if shift else 0
    for x in range(width):
        squares = sum_0 = sum_1 = sum_2 = splat(0)
        for w in range(len(words)):
            at = first + w * pitch + x * LANES
            word = (load(block, at) >> down | load(block, at + below) << up) & splat(masks[w, 3])
            store(words, (w * words.shape[1] + x) * LANES, word)
            if HAS_SHORT_DOT:
                even, odd = word & splat(_EVEN_BYTES), word >> splat(8) & splat(_EVEN_BYTES)
                squares = squares + dot2(even, even) + dot2(odd, odd)
                sum_0 = dot4_short(sum_0, word, splat(masks[w, 0]))
                sum_1 = dot4_short(sum_1, word, splat(masks[w, 1]))
                sum_2 = dot4_short(sum_2, word, splat(masks[w, 2]))
            else:
                squares = dot4(squares, word, word ^ splat(BIAS_BITS))
                sum_0 = dot4(sum_0, word, splat(BIAS_BITS))
        if HAS_SHORT_DOT:
            both = splat(_ONE_ONE)
            sum_0, sum_1, sum_2 = dot2(sum_0, both), dot2(sum_1, both), dot2(sum_2, both)
            store(sums, x * _SUMS, squares - (sum_0 + sum_1 + sum_2) * splat(2 * BIAS))
            store(sums, x * _SUMS + LANES, sum_0 + (sum_1 << splat(16)))
            store(sums, x * _SUMS + 2 * LANES, sum_2)
        else:
            store(sums, x * _SUMS, squares + sum_0)

    # A sliding sum turns the columns' sums into the cells'.
    for start in range(0, _SUMS, LANES):
        total = splat(0)
        for x in range(size - 1):
            total = total + load(sums, start + x * _SUMS)
        for x in range(width - size + 1):
            leaving = load(sums, start + x * _SUMS)
            total = total + load(sums, start + (x + size - 1) * _SUMS)
            store(sums, start + x * _SUMS, total)
            total = total - leaving


@inlined
def _cheap_terms(sums: np.ndarray, x: int, factors: Any) -> Any:
    """Σp² − 2 Σm·p for the cell at `x`, where m is not BIAS."""
    return (
        load(sums, x * _SUMS)
        + dot2(load(sums, x * _SUMS + LANES), factors[0])
        + dot2(load(sums, x * _SUMS + 2 * LANES), factors[1])
    )


@inlined
def _run_of_costs(
    strip: Strip, x: int, cells: np.ndarray, cell: int, costs: np.ndarray, to: int, length: int
) -> None:
    """The costs at `x` and the next places. `length` must be a constant, so that it unrolls."""
    _, _, words, sums, groups, _ = strip
    dots, mode = zero_run(), cells[np.uint64(cell + MODE)]
    if HAS_SHORT_DOT:
        factors = (
            splat(cells[np.uint64(cell + FACTORS)]),
            splat(cells[np.uint64(cell + LAST_FACTOR)]),
        )
        if mode == SHORT:
            for g in range(len(groups)):
                at, taps = x * LANES + groups[g], cell + HEADER + g * TAPS
                dots = correlate_short(dots, words, at, cells, taps)
            for i in range(length):
                cost = _cheap_terms(sums, x + i, factors) + dot2(dots[i], splat(_MINUS_TWO_TWICE))
                store(costs, to + i * LANES, cost)
            return
        if mode == SHORT_BY_GROUP:
            for i in range(length):
                store(costs, to + i * LANES, _cheap_terms(sums, x + i, factors))
            for g in range(len(groups)):
                at, taps = x * LANES + groups[g], cell + HEADER + g * TAPS
                dots = correlate_short(zero_run(), words, at, cells, taps)
                for i in range(length):
                    cost = load(costs, to + i * LANES) + dot2(dots[i], splat(_MINUS_TWO_TWICE))
                    store(costs, to + i * LANES, cost)
            return
    for g in range(len(groups)):
        dots = correlate(dots, words, x * LANES + groups[g], cells, cell + HEADER + g * TAPS)
    for i in range(length):
        store(costs, to + i * LANES, load(sums, (x + i) * _SUMS) - dots[i] - dots[i])


@kernel
def cell_costs(
    strip: Strip, cells: np.ndarray, length: int, radius: int, costs: np.ndarray
) -> None:
    """Fill `costs[column, dx + radius]` for one flat row of `Cells.words`, each `length` long."""
    columns, span = costs.shape[:2]
    for column in range(columns):
        left = column * strip.size
        x, last = max(left - radius, 0), min(left + radius, (columns - 1) * strip.size)
        to = (column * span + x - left + radius) * LANES
        while x + RUN - 1 <= last:
            _run_of_costs(strip, x, cells, column * length, costs, to, RUN)
            x, to = x + RUN, to + RUN * LANES
        if x <= last:  # the papers' 17 offsets are one short of whole runs
            _run_of_costs(strip, x, cells, column * length, costs, to, RUN - 1)
