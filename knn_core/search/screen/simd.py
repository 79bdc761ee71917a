"""A few operations on short vectors that live in CPU registers, for numba kernels.

numba's own vectoriser keeps no running totals in registers across loops, which costs the scan
most of its speed. These are generic LLVM vector instructions, so they compile for any CPU.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

from knn_core.search.distance import RUNNING_TOTALS

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 64  # a vector holds a leaf's points or a group's queries, in as many registers as it takes
# A tile is the part of a leaf for which four queries' totals fit in the register file.
TILE = 64 if "+avx512f" in _FEATURES else 16

Vector = Any  # a value of VectorType, which exists in compiled code alone


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a numba intrinsic from a function that emits LLVM, given its result type."""

    def define(emit: Callable[..., Any]) -> Any:
        def typer(_typing: Any, *operands: Any) -> Any:
            def codegen(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                values = cgutils.unpack_tuple(builder, packed[0])
                for place, kind in enumerate(signature.args[0]):
                    if isinstance(kind, types.Array):
                        values[place] = context.make_array(kind)(
                            context, builder, values[place]
                        ).data
                return emit(builder, *values) or context.get_dummy_value()

            return result(*operands)(types.StarArgTuple.from_types(operands)), codegen

        typer.__name__ = typer.__qualname__ = emit.__name__
        return intrinsic(typer)

    return define


_gives_vector = _operation(lambda first, *_: first)
_gives_lanes = _operation(lambda array, *_: VectorType(array.dtype, LANES))
_gives_tile = _operation(lambda array, *_: VectorType(array.dtype, TILE))
_gives_element = _operation(lambda vector: vector.dtype)
_gives_bits = _operation(lambda *_: types.uint64)
_gives_nothing = _operation(lambda *_: types.none)


def _address(builder: Any, data: Any, offset: Any, lanes: int) -> Any:
    vector = ir.VectorType(data.type.pointee, lanes)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _shuffle(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(picks))(picks))


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.VectorType(value.type, lanes)(ir.Undefined)
    return _shuffle(
        builder, builder.insert_element(empty, value, cgutils.int32_t(0)), empty, [0] * lanes
    )


def _like(builder: Any, vector: Any, value: Any) -> Any:
    """Broadcast, as NumPy does: a single number stands for itself in every lane."""
    is_vector = isinstance(value.type, ir.VectorType)
    return value if is_vector else _repeat(builder, value, vector.type.count)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), vectors
    )


def _pick(builder: Any, comparison: str, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _fold(builder: Any, combine: Callable[[Any, Any], Any], vector: Any) -> Any:
    """Combine the vector's two halves, and again, down to one number."""
    while half := vector.type.count // 2:
        halves = (_shuffle(builder, vector, vector, [*range(at, at + half)]) for at in (0, half))
        vector = combine(*halves)
    return builder.extract_element(vector, cgutils.int32_t(0))


@_gives_lanes
def load(builder: Any, array: Any, offset: Any) -> Any:
    """array.flat[offset : offset + LANES]"""
    return builder.load(_address(builder, array, offset, LANES), align=4)


@_gives_tile
def load_tile(builder: Any, array: Any, offset: Any) -> Any:
    """array.flat[offset : offset + TILE]"""
    return builder.load(_address(builder, array, offset, TILE), align=4)


@_operation(lambda array, _: VectorType(array.dtype, RUNNING_TOTALS))
def load_round(builder: Any, array: Any, offset: Any) -> Any:
    """array.flat[offset : offset + RUNNING_TOTALS]"""
    return builder.load(_address(builder, array, offset, RUNNING_TOTALS), align=4)


@_gives_nothing
def store(builder: Any, array: Any, offset: Any, vector: Any) -> None:
    """array.flat[offset : offset + len(vector)] = vector"""
    builder.store(vector, _address(builder, array, offset, vector.type.count), align=4)


@_gives_nothing
def prefetch(builder: Any, array: Any, offset: Any) -> None:
    """Start to bring array.flat[offset] into the second-level cache. It may be out of bounds."""
    address = builder.bitcast(builder.gep(array, [offset]), cgutils.voidptr_t)
    for_reading, second_level, as_data = map(cgutils.int32_t, (0, 2, 1))
    arguments = [address, for_reading, second_level, as_data]
    signature = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(
        cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0"), arguments
    )


@_gives_lanes
def zeros(builder: Any, array: Any) -> Any:
    return ir.VectorType(array.type.pointee, LANES)(None)


@_gives_tile
def zero_tile(builder: Any, array: Any) -> Any:
    return ir.VectorType(array.type.pointee, TILE)(None)


@_gives_vector
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, _like(builder, a, b))


@_gives_vector
def subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, _like(builder, a, b))


@_gives_vector
def multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b)


@_gives_vector
def add_product(builder: Any, total: Any, a: Any, b: Any) -> Any:
    return _call(builder, "fmuladd", a, _like(builder, a, b), total)


@_gives_vector
def add_pair_products(builder: Any, total: Any, a: Any, b: Any) -> Any:
    """total + a[0] * b[0] + a[1] * b[1], where each 32-bit lane is a pair of 16-bit integers.

    x86 does this in one or two instructions, for twice the columns of a float32 product.
    """
    lanes = total.type.count
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * lanes) for bits in (16, 32))
    a, b = (builder.sext(builder.bitcast(_like(builder, a, x), narrow), wide) for x in (a, b))
    products = builder.mul(a, b)
    halves = (_shuffle(builder, products, products, [*range(at, 2 * lanes, 2)]) for at in (0, 1))
    return builder.add(total, builder.add(*halves))


@_gives_vector
def times_integers(builder: Any, a: Any, integers: Any) -> Any:
    return builder.fmul(a, builder.sitofp(integers, a.type))


@_gives_vector
def absolute(builder: Any, a: Any) -> Any:
    return _call(builder, "fabs", a)


@_gives_vector
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return _pick(builder, "<", a, _like(builder, a, b))


@_gives_vector
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _pick(builder, ">", a, _like(builder, a, b))


@_gives_element
def total(builder: Any, vector: Any) -> Any:
    return _fold(builder, builder.fadd, vector)


@_gives_element
def least(builder: Any, vector: Any) -> Any:
    return _fold(builder, partial(_pick, builder, "<"), vector)


@_gives_element
def greatest(builder: Any, vector: Any) -> Any:
    return _fold(builder, partial(_pick, builder, ">"), vector)


@_gives_vector
def power_floor(builder: Any, a: Any, power: Any) -> Any:
    """At most `a ** power`, and within 6% of it per unit of power; never falls as `a` rises.

    A float's bits, read as an integer, are its base-2 logarithm less at most 0.0861. Multiplying
    them by `power` and reading them back overshoots by at most as much, so 0.09 is taken off.
    """
    kind = a.type
    width, mantissa, bias = (32, 23, 127) if kind.element == ir.FloatType() else (64, 52, 1023)
    integers = ir.VectorType(ir.IntType(width), kind.count)

    def bits(exponent: float) -> Any:
        return kind([(bias + exponent) * 2.0**mantissa] * kind.count)

    logarithm = builder.fsub(builder.sitofp(builder.bitcast(a, integers), kind), bits(0))
    raised = _call(builder, "fmuladd", logarithm, _like(builder, a, power), bits(-0.09))
    in_range = _pick(builder, "<", _pick(builder, ">", raised, bits(1 - bias)), bits(bias))
    return builder.bitcast(builder.fptosi(in_range, integers), kind)


@_gives_bits
def not_above(builder: Any, a: Any, b: Any) -> Any:
    """Bit i is set unless a[i] > b[i]."""
    flags = builder.fcmp_unordered("<=", a, _like(builder, a, b))
    return builder.bitcast(flags, ir.IntType(LANES))


@_gives_bits
def below(builder: Any, a: Any, b: Any) -> Any:
    """Bit i is set if a[i] < b[i]."""
    return builder.bitcast(builder.fcmp_ordered("<", a, _like(builder, a, b)), ir.IntType(LANES))


@_operation(lambda _: types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    """The position of the lowest set bit; 64 if there is none."""
    return builder.cttz(bits, cgutils.false_bit)


@_operation(lambda _: types.int64)
def bit_count(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_gives_vector
def inserted(builder: Any, ranked: Any, value: Any) -> Any:
    """A sorted vector with the value put in its place, and the largest dropped.

    Free of branches: new[i] = min(old[i], max(old[i - 1], value)).
    """
    values = _like(builder, ranked, value)
    shifted = _shuffle(builder, values, ranked, [*range(LANES - 1, 2 * LANES - 1)])
    return _pick(builder, "<", ranked, _pick(builder, ">", shifted, values))


@_gives_element
def last(builder: Any, vector: Any) -> Any:
    return builder.extract_element(vector, cgutils.int32_t(vector.type.count - 1))
