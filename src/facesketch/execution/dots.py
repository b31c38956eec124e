"""The processors' integer dot products, on vectors of `lanes`.

An int32 lane is seen here as four bytes, which is called a word, or as two int16.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from facesketch.execution.lanes import (
    FEATURES,
    I32,
    INTS,
    LANES,
    SHORTS,
    emit_call,
    emit_load,
    emit_shuffle,
    emit_splat,
    emitter,
    ints,
)

_HAS_VNNI = bool(FEATURES & {"+avx512vnni", "+avxvnni"})
_HAS_ARM_DOT = "+dotprod" in FEATURES

# AVX2 has no dot product of four bytes, but is three times as fast where the sums fit 16 bits.
HAS_SHORT_DOT = "+avx2" in FEATURES and not _HAS_VNNI

# x86 multiplies unsigned bytes by signed ones, so `dot4`'s second side holds each byte less 128.
# Arm multiplies unsigned by unsigned. An exclusive or with BIAS_BITS takes BIAS from four bytes.
BIAS = 0 if _HAS_ARM_DOT else 128
BIAS_BITS = int(np.full(4, BIAS, np.uint8).view(np.int32)[0])

# A run is the vectors that `correlate` sums side by side, as many as the registers hold.
RUN = 9 if LANES == 16 else 6
TAPS = 5

_run = types.UniTuple(ints, RUN)
_I8 = ir.IntType(8)


def _dot2(builder: Any, a: Any, b: Any) -> Any:
    sides = [builder.bitcast(side, SHORTS) for side in (a, b)]
    if HAS_SHORT_DOT:  # named, since LLVM takes the form below apart if one side is a constant
        return emit_call(builder, "llvm.x86.avx2.pmadd.wd", INTS, sides)
    products = builder.mul(*(builder.sext(side, ir.VectorType(I32, 2 * LANES)) for side in sides))
    even, odd = (emit_shuffle(builder, products, products, range(i, 2 * LANES, 2)) for i in (0, 1))
    return builder.add(even, odd)


def _arm_dot4(builder: Any, *vectors: Any) -> Any:
    halves = []
    for lanes in (range(4), range(4, 8)):
        total, *sides = (emit_shuffle(builder, vector, vector, lanes) for vector in vectors)
        sides = [builder.bitcast(side, ir.VectorType(_I8, 16)) for side in sides]
        name = "llvm.aarch64.neon.udot.v4i32.v16i8"
        halves.append(emit_call(builder, name, total.type, [total, *sides]))
    return emit_shuffle(builder, halves[0], halves[1], range(LANES))


def _dot4(builder: Any, total: Any, plain: Any, biased: Any) -> Any:
    if _HAS_VNNI:
        name = f"llvm.x86.avx512.vpdpbusd.{32 * LANES}"
        return emit_call(builder, name, INTS, [total, plain, biased])
    if _HAS_ARM_DOT:
        return _arm_dot4(builder, total, plain, biased)
    a, b = builder.bitcast(plain, SHORTS), builder.bitcast(biased, SHORTS)
    eight = SHORTS([8] * 2 * LANES)
    for high_a, high_b in ((builder.shl(a, eight), builder.shl(b, eight)), (a, b)):
        products = _dot2(builder, builder.lshr(high_a, eight), builder.ashr(high_b, eight))
        total = builder.add(total, products)
    return total


def _dot4_short(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    sides = [builder.bitcast(side, ir.VectorType(_I8, 4 * LANES)) for side in (unsigned, signed)]
    products = emit_call(builder, "llvm.x86.avx2.pmadd.ub.sw", SHORTS, sides)
    return builder.bitcast(builder.add(builder.bitcast(total, SHORTS), products), INTS)


@intrinsic
def load_shorts(_: Any, array: Any, index: Any) -> Any:
    """The 2 × LANES bytes at `index`, each widened to an int16."""

    def build(builder: Any, array: Any, index: Any) -> Any:
        narrow = emit_load(builder, ir.VectorType(_I8, 2 * LANES), array, index)
        return builder.bitcast(builder.zext(narrow, SHORTS), INTS)

    return ints(array, types.intp), emitter(build)


@intrinsic
def squared_differences(_: Any, a: Any, b: Any) -> Any:
    """In each lane, the sum of the squared differences of its two int16 in `a` and in `b`."""

    def build(builder: Any, a: Any, b: Any) -> Any:
        difference = builder.sub(builder.bitcast(a, SHORTS), builder.bitcast(b, SHORTS))
        return _dot2(builder, difference, difference)

    return ints(ints, ints), emitter(build)


@intrinsic
def dot2(_: Any, a: Any, b: Any) -> Any:
    """In each lane, the dot product of its two int16 in `a` and its two in `b`."""
    return ints(ints, ints), emitter(_dot2)


@intrinsic
def dot4(_: Any, total: Any, plain: Any, biased: Any) -> Any:
    """Add to each lane the dot product of four unsigned bytes and four that are BIAS lower."""
    return ints(ints, ints, ints), emitter(_dot4)


@intrinsic
def dot4_short(_: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    """Like `dot4`, but two products go to each of the lane's int16. It needs HAS_SHORT_DOT."""
    return ints(ints, ints, ints), emitter(_dot4_short)


@intrinsic
def zero_run(_: Any) -> Any:
    return _run(), emitter(lambda builder: cgutils.pack_array(builder, [INTS(None)] * RUN))


def _correlation(dot: Callable[..., Any]) -> Any:
    def build(builder: Any, run: Any, array: Any, index: Any, words: Any, first: Any) -> Any:
        totals, start = cgutils.unpack_tuple(builder, run), builder.gep(words, [first])
        taps = [
            emit_splat(builder, builder.load(builder.gep(start, [I32(t)]))) for t in range(TAPS)
        ]
        # Each vector is loaded once, and meets every tap that reaches it.
        for place in range(RUN + TAPS - 1):
            vector = emit_load(builder, INTS, array, index, place)
            for t in range(max(place - RUN + 1, 0), min(place + 1, TAPS)):
                totals[place - t] = dot(builder, totals[place - t], vector, taps[t])
        return cgutils.pack_array(builder, totals)

    @intrinsic
    def correlate(_: Any, run: Any, array: Any, index: Any, words: Any, first: Any) -> Any:
        return _run(_run, array, types.intp, words, types.intp), emitter(build)

    return correlate


# correlate(run, array, index, words, first) adds to run[i], for each t below TAPS, the `dot4` of
# the (i + t)th vector after `index` with the int32 words[first + t].
correlate, correlate_short = _correlation(_dot4), _correlation(_dot4_short)
