import pytest

import gorilla_sim as gs


@pytest.fixture(scope="session")
def duel(tmp_path_factory):
    """The card for two adults, against a rival who calls at once."""
    return gs.solve(table_size=2, against="instant", games=100_000, out=tmp_path_factory.mktemp("solve") / "duel")
