"""A real scheduler and two worker processes, on the loopback address."""

import os
import pickletools
import signal
import socket
import subprocess
import sys
import threading
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from distributed import Client, KilledWorker, LocalCluster

import gorilla_sim as gs
from tests.runs import seams

WORKER = """
import asyncio, sys
from distributed import Worker

async def serve():
    async with Worker(sys.argv[1], host="127.0.0.1", nthreads=1, dashboard=False, dashboard_address="127.0.0.1:0") as w:
        await w.finished()

asyncio.run(serve())
"""


def scheduler():
    return LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address="127.0.0.1:0")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers run in a folder of their own."""
    with scheduler() as local, Client(local, set_as_default=False) as client:
        command, folder = [sys.executable, "-c", WORKER, local.scheduler_address], tmp_path_factory.mktemp("workers")
        client.processes = [subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client
        finally:
            for process in client.processes:
                process.kill()
                process.wait()


@pytest.fixture
def spoil_workers(cluster):
    """Gives every worker a fault, until the test is over."""
    yield lambda fault: cluster.run(exec, seams.spoiling_a_worker(fault), {})
    cluster.run(exec, "import sys; vars(sys).pop('patch').undo()", {})


def test_an_address_on_the_command_line_gives_the_local_tables(cluster, cli, run, assert_same):
    flags = ["-n", 5000, "--risk-games", 200, "--keep", "all", "--no-plots", "--out", "a"]
    assert cli("run", *flags, "--cluster", cluster.scheduler.address).status == 0
    assert_same(run(games=5000, risk_games=200, keep="all"), gs.load("a"))
    assert_same(run(precision=0.02), run(precision=0.02, cluster=cluster))


def test_situations_doubt_and_changes_travel(cluster, run, assert_same):
    players = ["instant", gs.Player("instant", doubt=0.1)]
    both = [gs.Experiment(players, games=300, rules={"bonus": bonus}) for bonus in (None, "3 * laid_since_ready")]
    here, there = (run(both, situation=["long=path > 3"], risk_games=300, cluster=where) for where in (None, cluster))
    assert_same(here, there)
    assert_same(*(list(results.runs.values())[1] for results in (here, there)))
    assert len(list(there.runs.values())[1].best_holds)


@pytest.mark.filterwarnings("ignore:.* runs as Python")
def test_a_model_in_python_travels_without_its_files(cluster, run, assert_same):
    Path("beside.py").write_text("class Model:\n    def predict(self, view): return view.stack % 3 == view.path % 3")
    lines = "import beside, gorilla_sim", "model = beside.Model()", "@gorilla_sim.strategy"
    Path("mine.py").write_text("\n".join(lines) + "\ndef mine(view): return model.predict(view)")
    experiment = gs.Experiment(["mine.py", "never"], games=2000)
    here = run(experiment)
    Path("mine.py").unlink()
    Path("beside.py").unlink()
    assert_same(here, run(experiment, cluster=cluster))


@pytest.mark.filterwarnings("ignore:.* runs as Python")
def test_file_notebook_array_and_expression_strategies_travel(cluster, run, assert_same, patient):
    cell = {"__name__": "__main__"}
    exec("import gorilla_sim\nLIMIT = 3\n@gorilla_sim.strategy\ndef typed(view): return view.path >= LIMIT", cell)
    exec("@gorilla_sim.strategy\ndef learnt(view, table=(0, 0)): return view.path >= table[view.ends_game]", cell)
    players = ["patient.py:1", cell["typed"], cell["learnt"]([2, 4]), "when:path > 2; draw:hand < 4"]
    experiment = gs.Experiment(players, games=2000)
    patient.unlink()
    assert_same(run(experiment), run(experiment, cluster=cluster))
    assert cluster.status == "running"


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("compare", {"specs": ["instant", "never"], "table_size": 2}),
        ("solve", {"table_size": 2, "against": "never"}),
        ("tune", {"spec": "hold_seconds", "vary": {"seconds": [0, 1, 2]}, "table_size": 2}),
        ("sweep", {"players": ["instant", "never"], "vary": {"rules.min_path": [1, 2]}}),
        ("advise", {"players": ["instant", "never"]}),
        ("handicap", {"players": ["instant", "hold_seconds:0"]}),
    ],
)
@pytest.mark.thorough
def test_every_other_command_gives_its_local_tables(cluster, assert_same, command, options):
    play = partial(getattr(gs, command), games=100, **options)
    assert_same(play(), play(cluster=cluster))


def test_a_strategy_that_fails_on_a_worker_gets_the_usual_message(cluster, run):
    Path("bad.py").write_text(
        "from gorilla_sim import strategy\n@strategy\ndef bad(v):\n    return 1 // (v.players - 2) > 0"
    )
    with pytest.raises(gs.InputError, match=r"bad\.py.*line 4"):
        run(players=["bad.py", "never"], games=100, cluster=cluster)


FAULTS = {"engine": "has engine version", "python": "has Python 3.9.1 and this machine has 3.1"}


@pytest.mark.parametrize(("fault", "message"), [*FAULTS.items(), ("package", "cannot import")])
def test_a_worker_with_another_engine_or_python_or_no_package_is_refused(cluster, spoil_workers, run, fault, message):
    spoil_workers(fault)
    with pytest.raises(gs.RunError, match=rf"The worker at \S+ {message}"):
        run(games=100, cluster=cluster, out="a")
    assert not Path("a").exists()


@pytest.mark.parametrize(("fault", "message"), FAULTS.items())
def test_so_is_one_that_was_not_there_at_the_start(cluster, spoil_workers, run, monkeypatch, fault, message):
    seams.before_counting(monkeypatch.setattr, lambda _, games: games.start or spoil_workers(fault))
    with pytest.raises(gs.RunError, match=f"A worker {message}"):
        run(games=2000, cluster=cluster)


def test_no_path_is_sent_as_one(cluster, run, patient, monkeypatch):
    submit, sent = cluster.submit, []
    monkeypatch.setattr(cluster, "submit", lambda *words, **options: sent.append(words[1]) or submit(*words, **options))
    run(players=["patient.py", "harvest"], games=10, cluster=cluster)
    words = {word for _, word, _ in pickletools.genops(sent[0]) if isinstance(word, str)}
    assert patient.resolve().as_posix() in words
    assert not words & {"PosixPath", "WindowsPath"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signal")
def test_a_silent_workers_games_are_played_elsewhere(cluster, run, assert_same, batches_of, monkeypatch, capsys):
    expected, batches = run(games=12_000), count()
    batches_of(200)
    seams.be_impatient(monkeypatch.setattr)

    def silence(*_):
        if next(batches) == 15:
            cluster.processes[0].send_signal(signal.SIGSTOP)

    seams.before_counting(monkeypatch.setattr, silence)
    try:
        assert_same(expected, run(games=12_000, cluster=cluster, progress=True))
        assert "fallen silent" in capsys.readouterr().err
        assert_same(expected, run(games=12_000, cluster=cluster))  # which finds it silent from the start
    finally:
        cluster.processes[0].send_signal(signal.SIGCONT)
    assert len(cluster.run(os.getpid)) == 2


@pytest.mark.parametrize("deaths", [3, 10**6])
def test_a_batch_that_dask_gives_up_is_sent_again_but_not_for_ever(cluster, run, assert_same, monkeypatch, deaths):
    submit, sent = cluster.submit, count(1)

    def given_up(*_):
        raise KilledWorker("batch", SimpleNamespace(address="a worker"), 3)

    def send(function, *arguments, **options):
        return submit(given_up if next(sent) <= deaths else function, *arguments, **options)

    monkeypatch.setattr(cluster, "submit", send)
    if deaths == 3:
        assert_same(run(games=500), run(games=500, cluster=cluster))
    else:
        with pytest.raises(gs.RunError, match="Games 0 to 499 were sent to the cluster 10 times"):
            run(games=500, cluster=cluster)
        assert next(sent) == 11


def test_a_killed_worker_changes_nothing_and_work_in_flight_is_bounded(
    cluster, run, assert_same, batches_of, monkeypatch
):
    """The last to use the cluster, which it leaves a worker short."""
    expected, held = run(games=12_000), []
    batches_of(200)

    def watch(*_):
        held.append(len(cluster.futures))
        if len(held) == 15:
            cluster.processes[0].kill()

    seams.before_counting(monkeypatch.setattr, watch)
    monkeypatch.setattr(cluster.cluster.scheduler, "allowed_failures", 0)  # so Dask gives up what the worker had
    assert_same(expected, run(games=12_000, cluster=cluster))
    assert len(cluster.nthreads()) == 1
    assert 1 < max(held) <= 4 * 2 + 1  # four for each thread


def test_a_cluster_with_no_workers_says_so_and_one_that_closes_ends_the_run(run, monkeypatch, capsys):
    submit = Client.submit
    with scheduler() as local:
        closing = threading.Thread(target=local.close)
        monkeypatch.setattr(Client, "submit", lambda *args, **keys: (submit(*args, **keys), closing.start())[0])
        with pytest.raises(gs.RunError, match="cluster"):
            run(games=100, cluster=local, progress=True)
        closing.join()
    assert "no workers" in capsys.readouterr().err


def test_an_address_where_nothing_listens_fails(cli):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        status, _, err = cli("run", "--cluster", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert (status, "no Dask scheduler answers" in err, Path("runs").exists()) == (1, True, False)


@pytest.mark.parametrize("address", ["", "yes", "tcp://127.0.0.1", "tcp://127.0.0.1:99999", 8786])
def test_what_is_no_address_is_bad_input(run, address):
    with pytest.raises(gs.InputError, match="such as tcp://"):
        run(games=10, cluster=address)


def test_without_dask_the_message_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = cli("run", "--cluster", "address")
    assert (status, "gorilla-sim[cluster]" in err) == (2, True)
