import io
import itertools
import re

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text
from PIL import Image

import gorilla_sim as gs

PICTURES = ["comebacks", "fates", "lengths", "margins", "neighbours", "points", "risk", "win_gain", "win_rates"]


def blank():
    return Figure().add_subplot()


@pytest.fixture
def pyplot():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    pyplot.close("all")  # any that another test has left
    yield pyplot
    pyplot.close("all")


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_draws_on_the_axes_given_and_leaves_the_settings_alone(family, name):
    ax, settings = blank(), dict.copy(matplotlib.rcParams)
    assert getattr(gs.plot, name)(family, ax=ax) is ax
    assert ax.has_data() and ax.get_title("left")
    assert ax.figure.axes == [ax] and not ax.figure.legends
    assert dict.copy(matplotlib.rcParams) == settings


def test_bars_and_curves_are_the_tables_numbers(family):
    assert [bar.get_width() for bar in gs.plot.win_rates(family, blank()).patches] == family.summary[
        "win_rate"
    ].tolist()
    ben = family.holding.query("player == 'Ben' and situation == 'all' and unit == 'seconds' and hold > 0")
    for name in ("risk", "win_gain"):
        ax = getattr(gs.plot, name)(family, blank())
        assert ben[["hold", name]].to_numpy().tolist() in [line.get_xydata().tolist() for line in ax.lines]
        bands = [set(shape.get_paths()[0].vertices[:, 1]) for shape in ax.collections]
        assert {*ben[f"{name}_low"], *ben[f"{name}_high"]} in bands
    called = family.fates.query("player == 'Ann' and fate == 'called'")["share"].tolist()
    drawn = gs.plot.fates(family, blank(), fate="called").lines[0].get_ydata().tolist()
    assert drawn == called[: len(drawn)] and drawn[-1] == pytest.approx(called[-1], abs=0.002)
    for name in ("margins", "lengths"):
        assert 0.999 <= getattr(gs.plot, name)(family, blank()).patches[0].get_data().values.sum() <= 1 + 1e-9


def test_a_player_keeps_their_colour_when_others_are_left_out():
    results = gs.run(players=["A=instant", "B=instant", "C=instant"], games=50, set={"risk.players": ["C"]})
    bars = [to_hex(bar.get_facecolor()) for bar in gs.plot.win_rates(results, blank()).patches]
    ax = gs.plot.risk(results, blank())
    assert [line.get_color() for line in (*ax.lines, *ax.get_legend().legend_handles)] == [bars[2]] * 3
    assert len(set(bars)) == 3


@pytest.mark.parametrize(
    "vision",  # Viénot, Brettel and Mollon's projections of linear RGB, without the red cones and without the green
    [
        [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
        [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
    ],
)
def test_the_colour_blind_can_tell_the_players_apart(crowd, vision):
    def nearest(colours):
        seen = (np.array([to_rgb(colour) for colour in colours]) ** 2.2 @ np.transpose(vision)).clip(0) ** (1 / 2.2)
        return min(np.linalg.norm(a - b) for a, b in itertools.combinations(seen, 2))

    eight = [bar.get_facecolor() for bar in gs.plot.win_rates(crowd, blank()).patches]
    assert nearest(eight) > 0.12 > nearest([f"C{place}" for place in range(8)])


@pytest.mark.filterwarnings("ignore:Glyph .* missing")  # a machine may have no font for Chinese
@pytest.mark.parametrize("name", ["win_rates", "risk", "neighbours"])
def test_eight_awkward_names_are_shown_as_typed_inside_the_picture(crowd, pyplot, name):
    ax = getattr(gs.plot, name)(crowd)
    figure = ax.figure
    FigureCanvasAgg(figure).draw()
    names = figure.legends[0].get_texts() if figure.legends else ax.get_yticklabels()
    assert [text.get_text() for text in names[:2]] == [r"\$x\$", "_x"]
    assert len({text.get_text() for text in names}) == 8
    boxes = [text.get_window_extent() for text in names]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    titles = [text for text in ax.findobj(Text) if text.get_text() in (ax.get_title("left"), ax.get_xlabel())]
    for box in (*boxes, *(text.get_window_extent() for text in titles)):
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)
    assert ax.bbox.width > figure.bbox.width / 2
    assert pyplot.get_fignums() == [figure.number]


@pytest.mark.skipif(any(re.search("Tangut|Unifont", font.name) for font in fontManager.ttflist), reason="a font has it")
@pytest.mark.parametrize(("name", "told"), [("Zoë Иван", False), ("\N{TANGUT COMPONENT-755}", True)])
def test_a_letter_that_no_font_has_is_pointed_out(cli, no_pixels, name, told):
    ran = cli("run", "-p", f"{name}=instant", "-p", "never", "-n", 10, "--risk-games", 0)
    assert (f"show a box for {name}," in ran.err, "show a box" in ran.err) == (told, told)


def test_names_that_differ_only_where_they_are_cut_stay_different():
    names = ["short", *("a" * 90 + middle + "z" * 90 for middle in "12")]
    results = gs.run(players=[gs.Player("instant", name=name) for name in names], games=1, risk_games=0)
    shown = [text.get_text() for text in gs.plot.win_rates(results, blank()).get_yticklabels()]
    cut = "\n".join(["a" * 20, "a" * 20, "a" * 9 + "…" + "z" * 10])
    assert shown == ["short", f"{cut} (2)", f"{cut} (3)"]


def test_saved_pictures_ignore_the_users_settings_and_open_no_window(family, family_copy, pyplot):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "axes.facecolor": "black"}):
        gs.report(family_copy)
    for name in ("win_rates.png", "risk.png", "report.html"):
        assert (family_copy / name).read_bytes().replace(bytes(family_copy), bytes(family.path)) == (
            family.path / name
        ).read_bytes()
    assert Image.open(io.BytesIO((family_copy / "risk.png").read_bytes())).width >= 1200
    assert pyplot.get_fignums() == []


def test_a_picture_with_nothing_to_show_says_why(family):
    with pytest.raises(gs.InputError, match="risk_games"):
        gs.plot.risk(gs.run(games=10, risk_games=0), blank())
    with pytest.raises(gs.InputError, match="Did you mean scooped"):
        gs.plot.fates(family, blank(), fate="scoped")
    with pytest.raises(gs.InputError, match=r"one matplotlib Axes, such as axes\[0\]"):
        gs.plot.win_rates(family, Figure().subplots(1, 2))
    with pytest.raises(gs.InputError, match="not a DataFrame"):
        gs.plot.win_rates(family.summary)


@pytest.mark.parametrize("name", gs.plot.__all__)
def test_every_picture_says_which_results_it_takes(name):
    with pytest.raises(gs.InputError, match=r"takes what gs\.\w+ returned.*not a str"):
        getattr(gs.plot, name)("runs/family")
