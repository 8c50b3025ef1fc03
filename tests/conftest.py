import json
import os
import signal
from collections import namedtuple
from pathlib import Path
from zlib import crc32

import pytest
from hypothesis import HealthCheck, settings

from tests.program import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and so would every process that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Two workers that train boosted trees at once would spin on each other's cores, and take ten times as long.
os.environ.setdefault("OMP_NUM_THREADS", "1")

Ran = namedtuple("Ran", "status out err")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def edit_info():
    """Changes keys of a folder's run.json as another release might have written them: with a checksum that fits."""

    def edit(folder, **changes):
        file = Path(folder, "run.json")
        info = json.loads(file.read_bytes()) | changes
        if info.pop("checksum", None):
            info["checksum"] = f"crc32:{crc32(json.dumps(info).encode()):08x}"
        file.write_text(json.dumps(info))

    return edit


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the real command line in this process."""

    def run(*args):
        monkeypatch.setattr("sys.argv", ["gorilla-sim", *map(str, args)])
        capsys.readouterr()
        try:
            main()
            status = 0
        except SystemExit as stop:
            status = stop.code or 0
        return Ran(status, *capsys.readouterr())

    return run
