"""The CPU that code is compiled for. Results depend on none of this."""

import os

import llvmlite.binding as llvm


def _host_features() -> str:
    try:
        return str(llvm.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot list them everywhere
        return ""


# numba's own settings, so that one machine can build for an older CPU.
CPU = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
FEATURES = os.environ.get("NUMBA_CPU_FEATURES", "" if "NUMBA_CPU_NAME" in os.environ else _host_features())
AVX2, AVX512 = "+avx2" in FEATURES, "+avx512f" in FEATURES
CHECKED = os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")

WIDTH = 32 if AVX512 else 8  # games in a vector, as measured best; LLVM splits it to fit the registers
GAMES = 64  # under way at once, so that a set of them is one integer
CACHE_LINE = 64  # bytes
PIECE = 32  # bytes that are copied in one go
