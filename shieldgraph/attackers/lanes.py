"""Sixteen scores as one machine vector, for compiled code.

Sixteen 32-bit floats fill one cache line, so reading a friend's message costs one memory access.
Left to itself, numba keeps a running sum in memory; these operations keep it in registers.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from shieldgraph.arrays import Floats

LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)


def zero_block(rows: int) -> Floats:
    """A rows-by-`LANES` array in which each row is one cache line."""
    spare = np.zeros((rows + 1) * LANES, np.float32)
    start = -spare.ctypes.data % (4 * LANES) // 4
    return spare[start : start + rows * LANES].reshape(rows, LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="shieldgraph.Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _Lanes()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _spread(builder: Any, number: Any) -> Any:
    vector = builder.insert_element(_VECTOR(ir.Undefined), number, _INT(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, LANES)(None))


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@intrinsic
def zeros(_: Any) -> Any:
    return _lanes(), lambda *_: _VECTOR(None)


@intrinsic
def load(_: Any, block: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(block, types.intp), generate


@intrinsic
def store(_: Any, block: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(block, types.intp, _lanes), generate


@intrinsic
def prefetch(_: Any, block: Any, row: Any) -> Any:
    """Start fetching a row from memory without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # To read, keep in cache, as data.

    return types.void(block, types.intp), generate


@intrinsic
def add_scaled(_: Any, lanes: Any, factor: Any, other: Any) -> Any:
    """`lanes + factor * other`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(arguments[0], builder.fmul(_spread(builder, arguments[1]), arguments[2]))

    return _lanes(_lanes, types.float32, _lanes), generate


@intrinsic
def clip(_: Any, lanes: Any, limit: Any) -> Any:
    """Each lane held between `-limit` and `limit`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ceiling = _spread(builder, arguments[1])
        raised = _larger(builder, arguments[0], builder.fneg(ceiling))
        return builder.select(builder.fcmp_ordered("<", raised, ceiling), raised, ceiling)

    return _lanes(_lanes, types.float32), generate


@intrinsic
def peak(_: Any, lanes: Any) -> Any:
    """The largest absolute value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, width = _larger(builder, arguments[0], builder.fneg(arguments[0])), LANES
        while width := width // 2:
            low, high = (
                builder.shuffle_vector(vector, vector, ir.VectorType(_INT, width)(list(range(start, start + width))))
                for start in (0, width)
            )
            vector = _larger(builder, low, high)
        return builder.extract_element(vector, _INT(0))

    return types.float32(_lanes), generate
