"""Images as the solvers compare them, and exact inner products between their patches."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.execution.kernels import kernel
from facesketch.execution.lanes import BYTES, aligned_zeros, dot4, lane_sum, load, splat, store
from facesketch.execution.threads import share

# sRGB's u spans 260 units, so this is the finest step at which every colour fits in bytes.
LUV_STEP = 260 / 255
_LUV_LOWEST = np.array([0, -84, -135])
_LUV_TO_BYTES = np.column_stack([np.eye(3), -_LUV_LOWEST]) / LUV_STEP
SIGN_BITS = -0x7F7F7F80  # 0x80 in each byte: flipping it subtracts 128


def encode(image: np.ndarray) -> np.ndarray:
    """Grey as it is, or RGB as Luv in equal steps; H×W×channels bytes."""
    if image.ndim == 2:
        return image[..., None]
    luv = cv2.cvtColor(image * np.float32(1 / 255), cv2.COLOR_RGB2Luv)
    return cv2.convertScaleAbs(cv2.transform(luv, _LUV_TO_BYTES))


class Stack:
    """Encoded images of one size in a flat buffer. A patch is known by its first byte's address."""

    def __init__(self, encoded: Sequence[np.ndarray]) -> None:
        shape = (len(encoded), *encoded[0].shape)
        # Rows are read a whole vector at a time, which runs past the last pixel.
        self.flat = np.zeros(np.prod(shape) + BYTES, np.uint8)
        self.pixels = self.flat[:-BYTES].reshape(shape)
        np.stack(encoded, out=self.pixels)
        self.count, self.height, self.width, self.channels = shape

    @property
    def unit(self) -> float:
        """The energy of a difference of one step: grey counts as level/255, colour as Luv/100."""
        return (1 / 255 if self.channels == 1 else LUV_STEP / 100) ** 2

    def address(self, corners: np.ndarray, faces: np.ndarray | int = 0) -> np.ndarray:
        rows = faces * self.height + corners[..., 0]
        return (rows * self.width + corners[..., 1]) * self.channels


@dataclass(frozen=True)
class Patches:
    """E groups of K patches in a stack, each group seen through the same R windows."""

    stack: Stack
    starts: np.ndarray  # E×K addresses
    windows: np.ndarray  # E×R×4 (y, x, height, width), from the patch's corner

    def arrays(self, part: slice) -> tuple[np.ndarray, ...]:
        picked = (np.ascontiguousarray(one[part], np.int64) for one in (self.starts, self.windows))
        return self.stack.flat, *picked


@kernel
def _pack(
    patches: tuple[np.ndarray, ...],
    group: int,
    channels: int,
    pitch: int,
    packed: np.ndarray,
    sums: np.ndarray,
) -> int:
    """Put each patch's windows in one row of `packed`, and their Σu and Σu² in `sums`."""
    flat, starts, windows = patches
    room, length = packed.shape[1], 0
    for k in range(len(packed)):
        length = 0
        for w in range(windows.shape[1]):
            at = starts[group, k] + windows[group, w, 0] * pitch + windows[group, w, 1] * channels
            row_bytes = windows[group, w, 3] * channels
            for _ in range(windows[group, w, 2]):
                # Each store's overhang is covered by the next.
                store(packed, k * room + length, load(flat, at))
                if row_bytes > BYTES:
                    for x in range(BYTES, row_bytes, BYTES):
                        store(packed, k * room + length + x, load(flat, at + x))
                at += pitch
                length += row_bytes
        store(packed, k * room + length, splat(0))
    vectors = (length + BYTES - 1) // BYTES
    for k in range(len(packed)):
        square = plain = splat(0)
        for v in range(vectors):
            u = load(packed, k * room + v * BYTES)
            square, plain = dot4(square, u, u ^ splat(SIGN_BITS)), dot4(plain, u, splat(0x01010101))
        sums[k, 0] = lane_sum(plain)
        sums[k, 1] = lane_sum(square) + 128 * sums[k, 0]
    return vectors


@kernel
def _products(
    a: tuple[np.ndarray, ...],
    b: tuple[np.ndarray, ...],
    same: bool,
    as_distance: bool,
    channels: int,
    pitch: int,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    count, room = out.shape[1], scratch.shape[1]
    sums = np.empty((len(scratch), 2), np.int64)
    left, left_sums = scratch[:count], sums[:count]
    right, right_sums = (left, left_sums) if same else (scratch[count:], sums[count:])
    for e in range(len(out)):
        vectors = _pack(a, e, channels, pitch, left, left_sums)
        if not same:
            _pack(b, e, channels, pitch, right, right_sums)
        for k in range(count):
            for m in range(k if same else 0, len(right)):
                # The multiply-add wants one side signed: u·v = u·(v − 128) + 128 Σu.
                total, x = splat(0), 0
                while x < vectors * BYTES:
                    signed = load(right, m * room + x) ^ splat(SIGN_BITS)
                    total = dot4(total, load(left, k * room + x), signed)
                    x += BYTES
                value = lane_sum(total) + 128 * left_sums[k, 0]
                if as_distance:
                    value = left_sums[k, 1] + right_sums[m, 1] - 2 * value
                out[e, k, m] = value
                if same:
                    out[e, m, k] = value


def products(a: Patches, b: Patches, *, as_distance: bool = False) -> np.ndarray:
    """Inner products, or squared distances, within each group: E×K×M, in steps squared."""
    stack = a.stack
    if stack.pixels.shape[1:] != b.stack.pixels.shape[1:]:
        raise ValueError("the two stacks must hold images of one shape")
    out = np.empty((*a.starts.shape, b.starts.shape[1]))
    longest = (a.windows[..., 2] * a.windows[..., 3]).sum(axis=1).max(initial=0) * stack.channels
    room = (longest // BYTES + 2) * BYTES

    def work(start: int, stop: int) -> None:
        part, rows = slice(start, stop), sum(out.shape[1:])
        scratch = aligned_zeros(rows * room // 4).view(np.uint8).reshape(rows, room)
        layout = stack.channels, stack.width * stack.channels
        _products(a.arrays(part), b.arrays(part), a is b, as_distance, *layout, scratch, out[part])

    share(work, len(out))
    return out
