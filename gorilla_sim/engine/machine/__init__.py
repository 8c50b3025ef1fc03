"""Machine code, compiled once and kept on disk. `vectors.py` and `compiler.py` are what numba needs to draft it.

numba's own cache watches only the file that defines a function, cannot hold a function from a notebook, and needs numba
imported. This one keys an object file on everything that it depends on, and loads it with llvmlite alone.
"""

import ctypes
import gc
import json
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import DTypeLike, NDArray
from platformdirs import user_cache_path

from gorilla_sim.errors import RunError

# The CPU that code is compiled for. Results depend on none of this.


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
# Code and constants are loaded in one block, so that no register is spent on a constant's address.
NEAR = sys.platform == "linux" and llvm.get_process_triple().startswith("x86_64")

WIDTH = 32 if AVX512 else 8  # games in a vector, as measured best; LLVM splits it to fit the registers
GAMES = 64  # under way at once, so that a set of them is one integer
CACHE_LINE = 64  # bytes
PIECE = 32  # bytes that are copied in one go


# A field that may be compiled in as a constant, so that loops over it are unrolled: see `load`.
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
    block = np.zeros(size + CACHE_LINE, np.uint8)
    return block[-block.ctypes.data % CACHE_LINE :][:size].view(dtype)


MOST_FILES = 2000  # in the cache; those that have gone unused for longest go first

_POINTER = ctypes.c_void_p
_Entry = ctypes.CFUNCTYPE(ctypes.c_int32, _POINTER, _POINTER, _POINTER, _POINTER, _POINTER, ctypes.c_int64)


@dataclass(frozen=True, eq=False)
class Native:
    """A compiled function of three records and an integer. Its address is good only while this object lives."""

    address: int
    owner: object  # of the memory that it lies in

    def succeeds(self, first: int, second: int, third: int, number: int) -> bool:
        """Run it, without the GIL, on the records at those addresses. False if it raised."""
        result, error = ctypes.c_int64(), _POINTER()
        return bool(_Entry(self.address)(ctypes.byref(result), ctypes.byref(error), first, second, third, number) == 0)


class Draft(NamedTuple):
    """What numba makes of a function."""

    entry: str
    ir: str


def load(name: str, build: Callable[[], Draft], announce: Callable[[], None], fixed: int = 0) -> Native:
    """The function of that name, from the cache or else from `build`. Not thread-safe.

    The name must change with anything outside this package that the code depends on. A `fixed` other than 0 is compiled
    in as the value of the FIXED field. Each value has its own machine code, and all share one draft.
    """
    content = _read(f"{name} {fixed}")
    if content is None:
        announce()
        content, lasting = _emit(_draft(name, build) if fixed else _build(build), fixed)
        if lasting:
            _write(f"{name} {fixed}", content)
    header, code = content.split(b"\n", 1)
    return _link(code, **json.loads(header))


def _draft(name: str, build: Callable[[], Draft]) -> Draft:
    if stored := _read(name):
        return Draft(*json.loads(zlib.decompress(stored)))
    draft = _build(build)
    _write(name, zlib.compress(json.dumps(draft).encode(), 1))
    return draft


def _path(name: str) -> Path:
    folder = Path(os.environ.get("GORILLA_SIM_CACHE") or user_cache_path("gorilla-sim", appauthor=False))
    return folder / f"{sha256((_environment() + name).encode()).hexdigest()[:40]}.bin"


def _sources() -> list[str]:
    package = Path(__file__).parents[2]
    paths = sorted(path for part in ("engine", "model", "strategy") for path in (package / part).rglob("*.py"))
    return [sha256(path.read_bytes()).hexdigest() for path in paths]


_SOURCES = _sources()  # as they were imported


def _build(build: Callable[[], Draft]) -> Draft:
    """Most of the kernel is imported only now, and must fit the part that was imported earlier."""
    if _sources() != _SOURCES:
        raise RunError("gorilla-sim was changed or upgraded after Python loaded it. Start Python again.")
    collecting = gc.isenabled()
    gc.disable()  # numba makes millions of objects, and nearly all outlive the compiling
    try:
        return build()
    finally:
        if collecting:
            gc.enable()


@cache
def _environment() -> str:
    return repr(
        [
            _SOURCES,
            [version(library) for library in ("numba", "llvmlite", "numpy")],
            [sys.version, llvm.get_process_triple(), CPU, FEATURES, WIDTH],
            sorted(setting for setting in os.environ.items() if setting[0].startswith("NUMBA_")),
        ]
    )


def _read(name: str) -> bytes | None:
    stored = b""
    with suppress(OSError):
        stored = _path(name).read_bytes()
        os.utime(_path(name))
    return stored[32:] if stored[:32] == sha256(stored[32:]).digest() else None  # a damaged file would crash Python


def _write(name: str, content: bytes) -> None:
    path = _path(name)
    with suppress(OSError):  # with nowhere to write, every process compiles for itself
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
            file.write(sha256(content).digest() + content)
        Path(file.name).replace(path)
        for old in sorted(path.parent.glob(f"{'[0-9a-f]' * 40}.bin"), key=os.path.getmtime)[:-MOST_FILES]:
            old.unlink()


def _machine() -> Any:
    """Set up as numba sets up its own, but for NEAR."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    kind = llvm.Target.from_triple(llvm.get_process_triple())
    reloc = "static" if kind.name.startswith("x86") else "pic" if kind.name.startswith("ppc") else "default"
    reloc, model = ("pic", "small") if NEAR else (reloc, "jitdefault")
    return kind.create_target_machine(CPU, FEATURES, opt=3, reloc=reloc, codemodel=model, jit=True)


def _emit(draft: Draft, fixed: int) -> tuple[bytes, bool]:
    """A line of JSON and the object file, and whether they are free of addresses in this process."""
    # LLVM's global context would never free what it is given.
    with llvm.create_context() as context, llvm.parse_assembly(draft.ir, context) as module:
        constant = llvm.parse_assembly(f"@{FIXED_NAME} = constant i64 {fixed}", context)
        constant.triple, constant.data_layout = module.triple, module.data_layout
        module.link_in(constant)
        return _optimised(module, draft)


def _optimised(module: Any, draft: Draft) -> tuple[bytes, bool]:
    machine = _machine()
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != draft.entry and not value.name.startswith("llvm."):
            value.linkage = "internal"
    for function in module.functions:
        if not function.is_declaration:  # every loop ends, so one that does nothing can go
            function.add_function_attribute("mustprogress")
    addresses = re.findall(r"@numba\.dynamic\.globals\S* = .*inttoptr \(i64 (\d+)", draft.ir)
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False  # what should be in vectors already is
    passes = llvm.create_pass_builder(machine, tuning)
    manager = passes.getModulePassManager()
    manager.run(module, passes)
    # In the newer llvmlites its own `close` frees nothing, and would leave 90 kB behind.
    getattr(llvm, "NewPassManager", type(manager))._dispose(manager)
    manager.detach()
    needs = [value.name for value in (*module.functions, *module.global_variables) if value.is_declaration]
    header = {"entry": draft.entry, "needs": [name for name in needs if not name.startswith("llvm.")]}
    lasting = not any(address in str(module) for address in addresses)
    return json.dumps(header).encode() + b"\n" + bytes(machine.emit_object(module)), lasting


def _link(code: bytes, entry: str, needs: list[str]) -> Native:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(), use_lmm=NEAR or None)
    if not all(map(llvm.address_of_symbol, needs)):
        import numba

        numba.njit(lambda: [0])()  # a first compilation installs numba's runtime
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return Native(engine.get_function_address(entry), engine)
