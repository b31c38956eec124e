"""An image cut into cells, laid out as `correlation` reads them.

A cell is a small square of pixels. Each of its columns is a string of bytes, channels included,
which is cut into words of four. A group is the same word of TAPS neighbouring columns.
"""

from typing import NamedTuple

import numpy as np

from facesketch.execution.dots import BIAS, HAS_SHORT_DOT, TAPS
from facesketch.execution.kernels import inlined, kernel

# How a cell's dot products are summed: in 32 bits, or in 16 bits for each group or for them all.
WIDE, SHORT_BY_GROUP, SHORT = range(3)
# The numbers that go before a cell's words. The factors are int16, one for each channel.
MODE, FACTORS, LAST_FACTOR, HEADER = range(4)
_SHORT_LIMIT = 2**15 // 255  # bytes, times weights that add up to less, fit an int16


class Cells(NamedTuple):
    """`words` is rows × columns × int32: a header, then each group of the cell's bytes less m.

    m is BIAS in a WIDE cell. In the others it is the channel's mean, and the header's factor for
    the channel is 2 × (BIAS − m). `squares` is each cell's sum of squared bytes, rows × columns.
    """

    words: np.ndarray
    squares: np.ndarray


def words_in_column(size: int, channels: int) -> int:
    return -(-size * channels // 4)


def cut_into_cells(image: np.ndarray, size: int) -> Cells:
    """`image` is H×W×channels bytes, and `size` divides H and W."""
    height, width, channels = image.shape
    shape, in_column = (height // size, width // size), words_in_column(size, channels)
    groups = -(-size // TAPS) * in_column
    cells = Cells(np.zeros((*shape, HEADER + groups * TAPS), np.int32), np.empty(shape, np.int64))
    y, x, channel = np.indices((size, size, channels)).reshape(3, -1)
    word, byte = np.divmod(y * channels + channel, 4)
    group = x // TAPS * in_column + word
    places = [
        (y * width + x) * channels + channel,
        channel,
        4 * (HEADER + group * TAPS + x % TAPS) + byte,
        2 * group + byte // 2,
    ]
    as_bytes, as_shorts = cells.words.view(np.uint8), cells.words.view(np.int16)
    room = np.empty(channels, np.int64), np.empty((2 * groups, 2), np.int64)
    _fill(
        image.ravel(), size, np.array(places, np.uint64), *room, as_bytes, as_shorts, cells.squares
    )
    return cells


@kernel
def _fill(
    image: np.ndarray,
    size: int,
    places: np.ndarray,
    centres: np.ndarray,
    weights: np.ndarray,
    as_bytes: np.ndarray,
    as_shorts: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Fill `Cells.words`, seen `as_bytes` and `as_shorts`, and `squares`.

    `places` has four numbers for each byte of a cell: where it is in the image, its channel, where
    it goes among the cell's words, and which half of which group it is summed in.
    """
    (rows, columns), count, area = squares.shape, places.shape[1], size * size
    channels = count // area
    for row in range(rows):
        for column in range(columns):
            corner = np.uint64((row * size * columns + column) * size * channels)
            squared = np.int64(0)
            for channel in range(channels):
                total = np.int64(0)
                for i in range(channel, count, channels):
                    value = np.int64(image[corner + places[0, i]])
                    total, squared = total + value, squared + value * value
                centres[channel] = (total + area // 2) // area
            squares[row, column], mode = squared, WIDE

            if HAS_SHORT_DOT and area <= _SHORT_LIMIT:
                weights[:] = 0
                for i in range(count):
                    value = image[corner + places[0, i]] - centres[places[1, i]]
                    weights[places[3, i], np.uint64(value < 0)] += abs(value)
                mode = _narrowest_mode(weights)
            as_shorts[row, column, 2 * MODE] = mode
            for channel in range(channels):
                centres[channel] = BIAS if mode == WIDE else centres[channel]
                as_shorts[row, column, 2 * FACTORS + channel] = 2 * (BIAS - centres[channel])
            for i in range(count):
                value = image[corner + places[0, i]] - centres[places[1, i]]
                as_bytes[row, column, places[2, i]] = value


@inlined
def _narrowest_mode(weights: np.ndarray) -> int:
    """`weights[2 × group + half]` holds the sums of the positive and of the negative values."""
    in_group = in_cell = 0
    for half in range(2):
        for sign in range(2):
            total = 0
            for i in range(half, len(weights), 2):
                in_group, total = max(in_group, weights[i, sign]), total + weights[i, sign]
            in_cell = max(in_cell, total)
    return SHORT if in_cell < _SHORT_LIMIT else SHORT_BY_GROUP if in_group < _SHORT_LIMIT else WIDE
