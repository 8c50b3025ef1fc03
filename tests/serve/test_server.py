"""Who gets in, the limits, and starting and stopping."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import psutil
import pytest

from tests.program import START
from tests.runs import seams

PLAYERS = [{"name": name, "tempo": "adult", "strategy": "instant"} for name in ("Mum", "Ben")]


def test_every_route_is_behind_the_one_check(served):
    routes = seams.served_routes()
    assert len(routes) > 20
    cookie = "; ".join(f"{name}={value}" for name, value in served.client.cookies.items())
    right = {"Cookie": cookie, "Origin": served.origin}
    with httpx.Client(base_url=served.origin, trust_env=False) as visitor:
        for path, method in [*routes, ("/no/such/route", "GET")]:
            wrong = [{"Origin": served.origin}, right | {"Cookie": cookie[:-1]}, right | {"Host": "example.test"}]
            if method == "POST":
                wrong += [{"Cookie": cookie}, right | {"Origin": "null"}, right | {"Origin": "http://127.0.0.1:1"}]
            for headers in wrong:
                assert visitor.request(method, f"{path}?token=é", headers=headers).status_code == 403, (path, headers)
            response = visitor.request(method, path, headers=right)
            assert response.status_code == (400 if method == "POST" else 404 if "such" in path else 200), path
            policy = response.headers["Content-Security-Policy"]
            assert "default-src 'none'" in policy and "unsafe" not in policy
    assert not list(served.folder.iterdir())


def test_the_token_becomes_a_cookie_and_leaves_the_address(served):
    response = httpx.get(served.address, trust_env=False)
    assert (response.status_code, response.headers["Location"]) == (303, "/")
    assert "HttpOnly" in response.headers["Set-Cookie"] and len(served.address.partition("token=")[2]) >= 32
    listening = [each.laddr.ip for each in psutil.Process(served.process.pid).net_connections() if not each.raddr]
    assert listening == ["127.0.0.1"]


@pytest.mark.parametrize(
    "keys",
    [
        {"strategy": "mine.py"},
        {"strategy": "hold_seconds", "values": {"seconds": "mine.npy"}},
        {"strategy": "hold_seconds", "values": {"strategy": "mine.py"}},
        {"strategy": "when", "when": "open('ran', 'w')"},
        {"strategy": "when", "when": "mine.py"},
        {"tempo": "mine.py"},
    ],
)
def test_nothing_from_the_browser_loads_a_file(served, keys):
    (served.folder / "mine.py").write_text("open('ran', 'w')")
    (reply,) = served.ask("rule", rules={}, players=[PLAYERS[0] | keys, PLAYERS[1]], games=100)
    assert reply["mistakes"][0]["key"].startswith("players.0") and not (served.folder / "ran").exists()


def test_what_is_past_a_limit_is_refused(served):
    post, question = served.client.post, {"rules": {}, "players": PLAYERS}
    assert post("/api/ask/rule", content=b" " * 64_001).status_code == 413
    assert post("/api/ask/rule", content=iter([b"{}"])).status_code == 411
    for more in {"games": 1_000_001}, {"players": PLAYERS * 5}, {"rules": {"bonus": "1" * 2001}}, {"out": "here"}:
        response = post("/api/ask/rule", json=question | more)
        assert response.status_code == 400 and response.json()["mistakes"][0]["text"].lower().startswith(*more)


def test_hanging_up_stops_the_work_and_frees_its_place(served):
    slow = {"rules": {}, "players": PLAYERS, "games": 1_000_000}
    with ExitStack() as asking:
        ask = lambda: asking.enter_context(served.client.stream("POST", "/api/ask/verdict", json=slow)).status_code  # noqa: E731
        assert [ask() for _ in range(7)] == [200] * 6 + [429]
    server = psutil.Process(served.process.pid)
    assert any(server.cpu_percent(0.2) < 5 for _ in range(100))
    assert "answer" in served.ask("rule", **slow | {"games": 100})[-1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_host_gets_a_qr_code_and_ctrl_c_ends_it_in_mid_question(start):
    served = start("--host", "127.0.0.1")
    assert served.printed.count("█") > 100 and "not encrypted" in served.printed
    with served.client.stream("POST", "/api/ask/verdict", json={"rules": {}, "players": PLAYERS}) as answering:
        lines = answering.iter_lines()
        assert "stage" in json.loads(next(lines))
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(20) == 130
    assert served.process.stdout.read() == "Interrupted.\n"


def test_phones_are_given_the_home_networks_address(monkeypatch):
    own = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlan0": "192.168.1.23", "eth0": "192.168.9.9"}
    found = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in own.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: found)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "eth0") for name in own})
    assert seams.served_names("0.0.0.0") == ["192.168.1.23", "172.17.0.1", "127.0.0.1"]
    assert seams.served_names("::1") == ["[::1]"]


def test_a_start_that_cannot_work_gets_one_message(cli, tmp_path):
    (tmp_path / "odd.csv").write_text("Mum,Ben\n31,22\n26,7+8\n20,30\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, words in [
            (["--port", taken.getsockname()[1]], "in use"),
            (["--port", "70000"], "65,535"),
            (["odd.csv"], "7+8"),
            (["missing.xlsx"], "A new book is a .csv file"),
            (["no/folder/scores.csv"], "in a folder that exists"),
        ]:
            ran = cli("serve", "--no-open", *arguments)
            assert (ran.status, ran.out) == (2, "") and words in ran.err


def test_help_imports_no_server():
    code = f"import sys, atexit; atexit.register(lambda: print(*sys.modules)); {START}"
    printed = subprocess.check_output([sys.executable, "-c", code, "serve", "--help"], text=True)
    assert "--no-open" in printed and not {"starlette", "uvicorn", "pandas"} & set(printed.split())
