"""A question's parameters in compiled code: their types, and how they are taken from `Question.packed`."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gorilla_sim.engine.machine.lanes import I64
from gorilla_sim.strategy.arrays import Array
from gorilla_sim.strategy.parameters import Value


def type_of(value: Value) -> Any:
    if isinstance(value, Array):
        return types.Array(numba.from_dtype(value.numbers.dtype), value.ndim, "C", readonly=True)
    return numba.typeof(value)


def unpacker(like: Sequence[Value]) -> Callable[[Any], tuple[Any, ...]]:
    """The function with which compiled code makes a span of packed values into a tuple with the types of these."""
    kinds = types.Tuple([type_of(value) for value in like])

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        start = builder.inttoptr(builder.load(builder.bitcast(arguments[0], I64.as_pointer())), I64.as_pointer())
        used, values = 0, []
        for kind in kinds:
            count = 1 + getattr(kind, "ndim", 0)
            slots = [builder.load(builder.gep(start, [I64(used + slot)])) for slot in range(count)]
            values.append(_value(context, builder, kind, *slots))
            used += count
        return context.make_tuple(builder, kinds, values)

    unpack: Callable[[Any], tuple[Any, ...]] = intrinsic(lambda _, span: (kinds(span), emit))
    return unpack


def _value(context: Any, builder: Any, kind: Any, first: Any, *shape: Any) -> Any:
    if kind == types.float64:
        return builder.bitcast(first, ir.DoubleType())
    if not isinstance(kind, types.Array):
        return context.cast(builder, first, types.int64, kind)
    item = context.get_data_type(kind.dtype)
    strides = [I64(context.get_abi_sizeof(item))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    data = builder.inttoptr(first, item.as_pointer())
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()
