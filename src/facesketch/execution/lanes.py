"""SIMD vectors for Numba kernels: LANES values of int32 or of float32.

Numba widens integer arithmetic to 64 bits, and vectorises only long loops. Our loops are short and
work on bytes, so these few operations give LLVM the vectors directly. Nothing checks bounds.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# Those of the processor that Numba compiles for, such as "+avx2".
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
FEATURES = frozenset(_FEATURES.split(","))
LANES = 16 if "+avx512vnni" in FEATURES else 8

I16, I32 = ir.IntType(16), ir.IntType(32)
INTS, FLOATS = ir.VectorType(I32, LANES), ir.VectorType(ir.FloatType(), LANES)
SHORTS = ir.VectorType(I16, 2 * LANES)


def aligned_zeros(*shape: int) -> np.ndarray:
    """An int32 array that starts on a vector's boundary, so that no load straddles cache lines."""
    count = int(np.prod(shape))
    spare = np.zeros(count + LANES, np.int32)
    return spare[-spare.ctypes.data // 4 % LANES :][:count].reshape(shape)


def padded(rows: np.ndarray, fill: float) -> np.ndarray:
    """A float32 copy of N×K `rows`, each lengthened with `fill` to whole vectors."""
    count = rows.shape[1]
    copy = np.full((len(rows), -(-count // LANES) * LANES), fill, np.float32)
    copy[:, :count] = rows
    return copy


def with_margin(*shape: int) -> np.ndarray:
    """A float32 array to be filled. Zeros follow it, so a vector may be loaded at any element."""
    count = int(np.prod(shape))
    spare = np.empty(count + LANES, np.float32)
    spare[count:] = 0
    return spare[:count].reshape(shape)


def loadable(array: np.ndarray) -> np.ndarray:
    """`array` if `with_margin` made it, or else such a copy."""
    spare = array.base
    if isinstance(spare, np.ndarray) and spare.shape == (array.size + LANES,):
        is_head = array.flags.c_contiguous and array.ctypes.data == spare.ctypes.data
        if is_head and array.dtype == spare.dtype == np.float32 and not spare[-LANES:].any():
            return array
    copy = with_margin(*array.shape)
    copy[...] = array
    return copy


class _Vector(types.Type):
    def __init__(self, scalar: Any) -> None:
        super().__init__(f"Vector({scalar})")
        self.scalar, self.is_float = scalar, scalar == types.float32


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Any) -> None:
        super().__init__(manager, vector, FLOATS if vector.is_float else INTS)


ints, floats = _Vector(types.int32), _Vector(types.float32)


def _define(operation: Callable[..., Any], for_ints: str, for_floats: str | None = None) -> None:
    """Let an operator work lane by lane, through the LLVM instructions of these names."""
    type_callable(operation)(lambda _: lambda a, b: a if a == b and a in (ints, floats) else None)

    @lower_builtin(operation, _Vector, _Vector)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = for_floats if signature.return_type.is_float else for_ints
        return getattr(builder, str(name))(*values)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")


def emitter(build: Callable[..., Any]) -> Callable[..., Any]:
    """`build(builder, *arguments)` in the form that Numba calls. An array comes as a pointer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return build(builder, *arguments)

    return emit


def emit_call(builder: Any, name: str, result: Any, values: list[Any]) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def emit_load(builder: Any, kind: Any, array: Any, index: Any, later: int = 0) -> Any:
    first = builder.bitcast(builder.gep(array, [index]), kind.as_pointer())
    return builder.load(builder.gep(first, [I32(later)]), align=1)


def emit_shuffle(builder: Any, a: Any, b: Any, places: Iterable[int]) -> Any:
    """The lanes at `places` of `a` followed by `b`."""
    places = list(places)
    return builder.shuffle_vector(a, b, ir.VectorType(I32, len(places))(places))


def emit_splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, I32(0))
    return emit_shuffle(builder, first, first, [0] * LANES)


def _where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    compare = builder.fcmp_ordered if a.type == FLOATS else builder.icmp_signed
    return builder.select(compare("<", a, b), then, otherwise)


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, a, b, a, b)


def _reduce(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for level in range(LANES.bit_length() - 1):
        swapped = emit_shuffle(builder, vector, vector, (i ^ 1 << level for i in range(LANES)))
        vector = combine(vector, swapped)
    return builder.extract_element(vector, I32(0))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector at element `index` of a contiguous array, counted as if it were flat."""
    vector, kind = (floats, FLOATS) if array.dtype == types.float32 else (ints, INTS)
    return vector(array, types.intp), emitter(lambda b, *place: emit_load(b, kind, *place))


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def build(builder: Any, array: Any, index: Any, vector: Any) -> None:
        place = builder.bitcast(builder.gep(array, [index]), vector.type.as_pointer())
        builder.store(vector, place, align=1)

    return types.void(array, types.intp, vector), emitter(build)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    vector = floats if isinstance(value, types.Float) else ints
    return vector(vector.scalar), emitter(emit_splat)


@intrinsic
def lane_numbers(_: Any) -> Any:
    return ints(), emitter(lambda builder: INTS(list(range(LANES))))


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then` if `a < b`, and else `otherwise`."""
    return then(a, a, then, then), emitter(_where_less)


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), emitter(_minimum)


@intrinsic
def lane_min(_: Any, vector: Any) -> Any:
    """The least of the lanes."""

    def build(builder: Any, vector: Any) -> Any:
        return _reduce(builder, vector, lambda a, b: _minimum(builder, a, b))

    return vector.scalar(vector), emitter(build)


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """The sum of a vector of floats."""
    return types.float32(floats), emitter(lambda b, vector: _reduce(b, vector, b.fadd))


@intrinsic
def lane_sums(_: Any, vectors: Any) -> Any:
    """Floats whose lane i is the sum of the lanes of `vectors[i]`, a tuple of up to 8 of ints.

    The sums are taken as unsigned.
    """

    def build(builder: Any, vectors: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, vectors)
        for level in range(LANES.bit_length() - 1):
            # Each level merges the vectors in pairs, and halves the lanes that each sum lies in.
            bit = 1 << level
            sources = [(i + LANES if i & bit else i) & ~bit for i in range(LANES)]
            parts = [
                builder.add(
                    emit_shuffle(builder, a, b, sources),
                    emit_shuffle(builder, a, b, (i | bit for i in sources)),
                )
                for a, b in zip(parts[::2], [*parts[1::2], parts[-1]], strict=False)
            ]
        return builder.uitofp(parts[0], FLOATS)

    return floats(vectors), emitter(build)
