import pytest

import gorilla_sim as gs


@pytest.fixture(scope="session")
def duel(tmp_path_factory):
    """The card for two adults, against a rival who calls at once."""
    return gs.solve(table_size=2, against="instant", games=200_000, out=tmp_path_factory.mktemp("solve") / "duel")


@pytest.fixture(scope="session")
def house_duel():
    """The same under a rule that pays for holding."""
    keys = {"rules.bonus": "5 * called * laid_since_ready"}
    return gs.solve(table_size=2, against="instant", games=30_000, set=keys)
