"""What is compiled before play."""

import gorilla_sim as gs
from gorilla_sim import runner


def test_the_recorder_of_views_is_compiled_beforehand_for_work_that_needs_it(monkeypatch):
    asked, prepare = [], runner.prepare
    monkeypatch.setattr(runner, "prepare", lambda *args: asked.append(args[-1]) or prepare(*args))
    for keep in ("games", "all"):
        gs.run(players=["instant", "never"], games=10, risk_games=0, keep=keep)
    gs.solve(table_size=2, against="never", games=10)
    assert asked[:2] == [False, True] and any(asked[2:])
