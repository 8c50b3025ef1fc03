import shutil
from functools import partial

import pytest

import gorilla_sim as gs
from tests.reports.browsers import missing
from tests.reports.examples import example
from tests.runs.seams import draw_nothing

AWKWARD_NAMES = [
    "$x$",
    "_x",
    "</script><script>window.broken=1</script>",
    "<script>",
    "李小龍 Αλέξης Иван",
    "Grandmother Wilhelmina Montgomery-Featherstonehaugh the 1st",
    "Grandmother Wilhelmina Montgomery-Featherstonehaugh the 2nd",
    "[red]\"&amp;' {{7*7}}",
]


def pytest_addoption(parser):
    parser.addoption("--rewrite", action="store_true", help="write the snapshots anew")


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """Gives the example of that name."""
    return partial(example, folder=tmp_path_factory.mktemp("examples"))


@pytest.fixture(scope="session")
def family(tmp_path_factory):
    """An ordinary run with its report. Tests leave its folder as it is."""
    players = ["Ann=instant", gs.Player("Ben=hold_seconds:2", head_start=2), "Cy=hold_cards:1@child", "Di=cautious:1"]
    experiment = gs.Experiment(players, name="family", games=2000, tempos={"adult": {"slip": 0.08}})
    return gs.run(experiment, keep="all", out=tmp_path_factory.mktemp("family"))


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """Eight players with names that are hard to show, on separate floors."""
    players = [gs.Player("hold_seconds:1", name=name, head_start=10, start_delay=0.5) for name in AWKWARD_NAMES]
    experiment = gs.Experiment(players, name="<b>crowd</b>", games=300, rules={"floor": "separate"})
    return gs.run(experiment, out=tmp_path_factory.mktemp("crowd"))


@pytest.fixture(scope="session")
def house_rules(tmp_path_factory):
    """Ann counts for half a second before she calls, Ben draws ahead, and whoever calls pays 20."""
    players = ["Ann=when:stack >= 0", "Ben=when:true; lay:hand >= 2"]
    experiment = gs.Experiment(players, games=20, rules={"bonus": "-20 * called"}, tempos={"adult": {"think": 0.5}})
    return gs.run(experiment, keep="games", risk_games=0, plots=False, out=tmp_path_factory.mktemp("house"))


@pytest.fixture(scope="session")
def pair(tmp_path_factory):
    """The least run, to stand behind made-up tables."""
    players, out = ["Ann=instant", "Ben=instant"], tmp_path_factory.mktemp("pair")
    return gs.run(players=players, games=10, risk_games=0, keep="summary", plots=False, out=out)


@pytest.fixture
def told(cli, monkeypatch):
    """What the command of some stored results would print, had its games given those tables."""
    opened = gs.Results.__init__

    def tell(results, *flags, **tables):
        monkeypatch.setattr(gs.Results, "__init__", lambda it, *a, **k: opened(it, *a, **k) or it.tables.update(tables))
        ran = cli(results.kind, "--resume", "--out", results.path, "--no-plots", *flags)
        assert ran.status == 0, ran.err
        return ran.out

    return tell


@pytest.fixture
def no_pixels(monkeypatch):
    draw_nothing(monkeypatch.setattr)


@pytest.fixture
def family_copy(family, tmp_path):
    return shutil.copytree(family.path, tmp_path / "family")


@pytest.fixture(scope="module")
def browser():
    """By module, since Playwright keeps an event loop running on this thread, which would upset Dask's tests."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        missing("the pages are tested in Chromium, and there is no `chromium` on the PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("the pages are tested through Playwright, which is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test if the page complains or asks for anything beyond itself."""
    pages, problems = [], []

    def open_page(path, width=1000, height=800, **options):
        page, address = (
            browser.new_page(viewport={"width": width, "height": height}, **options),
            path.resolve().as_uri(),
        )
        pages.append(page)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda asked: asked.url.startswith((address, "data:")) or problems.append(asked.url))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert problems == []
