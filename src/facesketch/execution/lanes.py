"""Vectors of 16 int32 lanes for Numba kernels.

Numba widens integer arithmetic to 64 bits, which keeps LLVM from using the processors' byte
multiply-adds. These few operations name them directly, and LLVM fits them to any vector width.
Nothing here checks bounds. Numba's cache does not notice edits to this file: run `make clean`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
BYTES = 4 * LANES
RUN = 9  # vectors summed side by side: enough to hide a multiply-add's latency

_I16, _I32 = ir.IntType(16), ir.IntType(32)
_VECTOR = ir.VectorType(_I32, LANES)
_HALVES = ir.VectorType(_I16, 2 * LANES)


def aligned_zeros(count: int) -> np.ndarray:
    """`count` int32 that start on a cache line, so that no vector load straddles two."""
    spare = np.zeros(count + LANES, np.int32)
    return spare[-spare.ctypes.data % BYTES // 4 :][:count]


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)


_lanes = _Lanes()
_run = types.UniTuple(_lanes, RUN)


def _define_operator(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _lanes if a == b == _lanes else None)
    lower_builtin(operation, _lanes, _lanes)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


_define_operator(operator.add, "add")
_define_operator(operator.sub, "sub")
_define_operator(operator.xor, "xor")


def _call(builder: Any, name: str, result: Any, values: list[Any]) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _pick(builder: Any, vector: Any, places: range | list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(places))(list(places)))


def _dot4(context: Any, builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    if "+avx512vnni" in context.codegen().magic_tuple()[2]:
        return _call(builder, "llvm.x86.avx512.vpdpbusd.512", _VECTOR, [total, unsigned, signed])
    u, s = builder.bitcast(unsigned, _HALVES), builder.bitcast(signed, _HALVES)
    eight, wide = _HALVES([8] * 2 * LANES), ir.VectorType(_I32, 2 * LANES)
    low = builder.lshr(builder.shl(u, eight), eight), builder.ashr(builder.shl(s, eight), eight)
    high = builder.lshr(u, eight), builder.ashr(s, eight)
    for a, b in (low, high):
        # LLVM knows this shape as one 16-bit multiply-add.
        product = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
        even, odd = (_pick(builder, product, range(first, 2 * LANES, 2)) for first in (0, 1))
        total = builder.add(total, builder.add(even, odd))
    return total


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The 64 bytes at element `index` of a contiguous array, counted as if it were flat."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=1)

    return _lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, _lanes), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), values[0], _I32(0))
        return _pick(builder, first, [0] * LANES)

    return _lanes(types.int32), emit


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, f"llvm.vector.reduce.add.v{LANES}i32", _I32, values)

    return types.int32(_lanes), emit


@intrinsic
def dot4(_: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    """Add to each lane the dot product of its four `unsigned` and four `signed` bytes."""
    return _lanes(_lanes, _lanes, _lanes), lambda context, builder, _, values: _dot4(
        context, builder, *values
    )


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.icmp_signed("<", *values[:2]), *values[2:])

    return _lanes(_lanes, _lanes, _lanes, _lanes), emit


@intrinsic
def zero_run(_: Any) -> Any:
    return _run(), lambda context, builder, *_: context.make_tuple(
        builder, _run, [_VECTOR(None)] * RUN
    )


def _along_run(
    context: Any, builder: Any, kind: Any, values: Any, combine: Callable[[Any, Any], Any]
) -> Any:
    first = _pointer(context, builder, kind, *values[1:3])
    combined = [
        combine(total, builder.load(builder.gep(first, [_I32(place)]), align=1))
        for place, total in enumerate(cgutils.unpack_tuple(builder, values[0]))
    ]
    return context.make_tuple(builder, _run, combined)


@intrinsic
def add_run(_: Any, run: Any, array: Any, index: Any) -> Any:
    """Add to `run` the RUN consecutive vectors at `index`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _along_run(context, builder, array, values, builder.add)

    return _run(_run, array, types.intp), emit


@intrinsic
def dot4_run(_: Any, run: Any, array: Any, index: Any, unsigned: Any) -> Any:
    """`dot4` of `unsigned` with each of the RUN consecutive signed vectors at `index`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def combine(total: Any, signed: Any) -> Any:
            return _dot4(context, builder, total, values[3], signed)

        return _along_run(context, builder, array, values, combine)

    return _run(_run, array, types.intp, _lanes), emit
