"""How a record refers to an array that lies elsewhere."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

# A field that may be compiled in as a constant, so that loops over it are unrolled: see `native.load`.
FIXED_NAME = "fixed"
FIXED = np.dtype("i8", metadata={FIXED_NAME: True})


def span(of: DTypeLike) -> np.dtype[np.void]:
    """The type of a field that compiled code indexes like an array of `of`."""
    return np.dtype([("address", "u8"), ("length", "i8")], align=True, metadata={"of": np.dtype(of)})


def refer(array: NDArray[Any]) -> tuple[int, int]:
    """The value of such a field. The caller keeps the array alive."""
    return array.ctypes.data, array.size


def aligned(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = count * np.dtype(dtype).itemsize
    block = np.zeros(size + 64, np.uint8)
    return block[-block.ctypes.data % 64 :][:size].view(dtype)
