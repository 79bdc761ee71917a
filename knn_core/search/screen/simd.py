"""A few operations on short vectors that live in CPU registers, for numba kernels.

numba's own vectoriser keeps no running totals in registers across loops, which costs the scan
most of its speed. These are generic LLVM vector instructions, so they compile for any CPU.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Four queries' totals, LANES wide each, must fit in the register file.
LANES = 64 if "+avx512f" in _FEATURES else 16
RANKS = 16  # how many sorted values `insert_sorted` moves at a time

Vector = Any  # a value of VectorType, which exists in compiled code alone


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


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


_gives_vector = _operation(lambda first, *_: VectorType(getattr(first, "dtype", first)))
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


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), vectors
    )


def _pick(builder: Any, comparison: str, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _fold(builder: Any, comparison: str, vector: Any) -> Any:
    while half := vector.type.count // 2:
        halves = (_shuffle(builder, vector, vector, [*range(at, at + half)]) for at in (0, half))
        vector = _pick(builder, comparison, *halves)
    return builder.extract_element(vector, cgutils.int32_t(0))


@_gives_vector
def load(builder: Any, array: Any, offset: Any) -> Any:
    """array.flat[offset : offset + LANES]"""
    return builder.load(_address(builder, array, offset, LANES), align=4)


@_gives_nothing
def store(builder: Any, array: Any, offset: Any, vector: Any) -> None:
    """array.flat[offset : offset + LANES] = vector"""
    builder.store(vector, _address(builder, array, offset, LANES), align=4)


@_gives_vector
def splat(builder: Any, value: Any) -> Any:
    """The value in every lane."""
    return _repeat(builder, value, LANES)


@_gives_vector
def zeros_like(builder: Any, array: Any) -> Any:
    return ir.VectorType(array.type.pointee, LANES)(None)


@_gives_vector
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


@_gives_vector
def subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b)


@_gives_vector
def add_square(builder: Any, total: Any, a: Any) -> Any:
    return _call(builder, "fmuladd", a, a, total)


@_gives_vector
def absolute(builder: Any, a: Any) -> Any:
    return _call(builder, "fabs", a)


@_gives_vector
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return _pick(builder, "<", a, b)


@_gives_vector
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _pick(builder, ">", a, b)


@_gives_element
def least(builder: Any, vector: Any) -> Any:
    return _fold(builder, "<", vector)


@_gives_element
def greatest(builder: Any, vector: Any) -> Any:
    return _fold(builder, ">", vector)


@_gives_vector
def power_floor(builder: Any, a: Any, power: Any) -> Any:
    """At most `a ** power`, and within 6% of it per unit of power; never falls as `a` rises.

    A float's bits, read as an integer, are its base-2 logarithm less at most 0.0861. Multiplying
    them by `power` and reading them back overshoots by at most as much, so 0.09 is taken off.
    """
    kind = a.type
    width, mantissa, bias = (32, 23, 127) if kind.element == ir.FloatType() else (64, 52, 1023)
    integers = ir.VectorType(ir.IntType(width), LANES)

    def bits(exponent: float) -> Any:
        return kind([(bias + exponent) * 2.0**mantissa] * LANES)

    logarithm = builder.fsub(builder.sitofp(builder.bitcast(a, integers), kind), bits(0))
    raised = _call(builder, "fmuladd", logarithm, _repeat(builder, power, LANES), bits(-0.09))
    in_range = _pick(builder, "<", _pick(builder, ">", raised, bits(1 - bias)), bits(bias))
    return builder.bitcast(builder.fptosi(in_range, integers), kind)


@_gives_bits
def not_above(builder: Any, a: Any, b: Any) -> Any:
    """Bit i is set unless a[i] > b[i]."""
    flags = builder.bitcast(builder.fcmp_unordered("<=", a, b), ir.IntType(LANES))
    return builder.zext(flags, ir.IntType(64))


@_operation(lambda _: types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    """The position of the lowest set bit; 64 if there is none."""
    return builder.cttz(bits, cgutils.false_bit)


@_operation(lambda _: types.int64)
def bit_count(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_gives_nothing
def insert_sorted(builder: Any, array: Any, offset: Any, length: Any, value: Any) -> None:
    """Insert into the sorted array.flat[offset : offset + length], dropping its largest value.

    Free of branches: new[i] = min(old[i], max(old[i - 1], value)). `length` is a multiple of RANKS.
    """
    values = _repeat(builder, value, RANKS)
    previous = cgutils.alloca_once_value(builder, values)
    end = builder.add(offset, length)
    with cgutils.for_range_slice(builder, offset, end, offset.type(RANKS)) as (start, _):
        address = _address(builder, array, start, RANKS)
        old = builder.load(address, align=4)
        shifted = _shuffle(builder, builder.load(previous), old, [*range(RANKS - 1, 2 * RANKS - 1)])
        builder.store(
            _pick(builder, "<", old, _pick(builder, ">", shifted, values)), address, align=4
        )
        builder.store(old, previous)
