"""Sheets as people keep them. Each gives the clean sheet's games, or a message that says why not."""

import io
import zipfile

import openpyxl
import pandas as pd
import pytest

import gorilla_sim as gs

CLEAN = "Mum,Zoë,Ben\n24,17,12\n19,22,15\n27,11,20\n"
GAMES = [(24, 17, 12), (19, 22, 15), (27, 11, 20)]
LONG = "".join(
    f"{game},{name},{score}\n"
    for game, scores in enumerate(GAMES, 1)
    for name, score in zip(("Mum", "Zoë", "Ben"), scores, strict=True)
)


def fit(content, name="scores.csv", **options):
    if not isinstance(content, pd.DataFrame):
        with open(name, "wb") as file:  # noqa: PTH123
            file.write(content.encode() if isinstance(content, str) else content)
    return gs.fit(content if isinstance(content, pd.DataFrame) else name, games=1, threads=1, **options)


def games_of(results):
    table = results.real_scores.pivot(index="game", columns="player", values="score")
    return list(table[["Mum", "Zoë", "Ben"]].itertuples(index=False, name=None))


def workbook(*tabs):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for rows in tabs:
        tab = book.create_sheet()
        for row in rows:
            tab.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "Player,1,2,3\nMum,24,19,27\nZoë,17,22,11\nBen,12,15,20\n",
        "Mum,24,19,27\nZoë,17,22,11\nBen,12,15,20\n",
        "Name,Game 1,Game 2,Game 3,Total\nMum,24,19,27,70\nZoë,17,22,11,50\nBen,12,15,20,47\n",
        "Game,Player,Score\n" + LONG,
        "Game,Player,Score\n" + LONG.replace("2,Mum", "2, mum ").replace("3,Zoë", ",ZOË"),
        "Our games,,,\n,,,\n,Mum,Zoë,Ben\n,24,17,12\n,19,22,15\n,27,11,20\n",
        "Game;Date;Mum;Zoë;Ben;Winner\n1;1.2.2026;24;17;12;Mum\n2;2.2.2026;19;22;15;Zoë\n3;3.2.2026;27;11;20;Mum\n"
        "Total;;70;50;47;\n",
        CLEAN + "70,50,47\n",
        CLEAN.replace("Ben\n", "Ben\npoints,points,points\n") + "Mum won twice,,\n",
        CLEAN.replace(",", "\t").replace("Ben", " Ben "),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("ë", "e\N{COMBINING DIAERESIS}"),
        pd.DataFrame(GAMES, columns=["Mum", "Zoë", "Ben"]),
        pd.DataFrame(GAMES, columns=["Mum", "Zoë", "Ben"]).T,
        pd.read_csv(io.StringIO("game,player,score\n" + LONG)),
    ],
    ids=lambda content: type(content).__name__,
)
def test_every_layout_gives_the_clean_sheets_games(content):
    assert games_of(fit(content)) == GAMES


def test_a_workbook_gives_the_clean_sheets_speeds():
    rows = [["Thataway!"], [], [None, "Mum", "Zoë", "Ben"], *([None, *game] for game in GAMES)]
    assert fit(workbook(rows, [["notes"]]), "scores.xlsx").speeds.equals(fit(CLEAN).speeds)


def test_a_short_sheet_from_excel_is_not_taken_for_utf_16():
    assert list(fit("Åsa,Mum\n10,18\n".encode("cp1252")).speeds["player"]) == ["Åsa", "Mum"]


def test_a_blank_is_a_game_sat_out():
    assert list(fit(CLEAN + "30,,25\n28,-,31\n").speeds["games"]) == [5, 3, 5]


def test_what_was_read_and_what_was_set_aside_is_said(cli, tmp_path):
    sheet = "Date,Mum,Zoë,Ben\n1 May,24,17,12\n2 May,19,22,15\nTotal,43,39,27\n"
    (tmp_path / "scores.csv").write_bytes(sheet.encode("cp1252"))
    out = cli("fit", "scores.csv", "-n", 1, "--no-plots").out
    assert "2 games of Mum, Zoë and Ben; left out the column Date and the row Total." in out
    assert "Windows-1252" in out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "there are no scores"),
        ("Mum\n24\n19\n", "no scores under the names of 2 players"),
        (",Mum,Ben\nHome,24,17\nAway,19,22\n", "across the top .Mum, Ben. or down the side .Home, Away."),
        ("Mum,Ben,mum\n24,17,12\n", "is in row 1, column A and in row 1, column C"),
        (CLEAN + "2O,11,20\n22,11,20\n", 'row 5, column A has "2O", which is no score'),
        ("Player,Score\nMum,24\nBen,12\nMum,20\n", "Mum has a second score"),
        (CLEAN + "240,11,20\n", r"row 5 \(Mum 240, Zoë 11, Ben 20\): that takes 271 points .* worth 85"),
        (CLEAN + "-4,11,20\n", "row 5 .*Mum cannot score under 0"),
        (CLEAN + "24.5,11,20\n", "row 5 .*not a whole number"),
        (CLEAN + "0,0,0\n", "row 5 .*nobody scored"),
        (CLEAN + "24,,\n19,22,15\n", "row 5 .*only one player has a score"),
        ("Mum,Ben\n24,17\n43,39\n70,50\n", "running totals"),
        (b"\x00\x01\x02\xff" * 9, "is not text"),
        ("Mum,Ben\n" + "24,17\n" * 2001, "2,001 games"),
        ("Mum,Ben\n" + "24,17\n" * 400_000, "over 2 MB"),
        ("," * 1000 + "\n" * 1000, "over 200,000 cells"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_sheet_that_cannot_be_read_is_refused_with_the_reason(content, message):
    with pytest.raises(gs.InputError, match=message):
        fit(content)


def test_the_rules_and_head_starts_decide_what_is_possible():
    assert len(fit(CLEAN + "-4,11,20\n", set={"rules.bonus": "-3 * scooped"}).real_scores) == 12
    with pytest.raises(gs.InputError, match="Ben cannot score under 13, since a score includes the head start"):
        fit(CLEAN, set={"players.Ben.head_start": 13})


def test_a_workbook_that_cannot_be_trusted_is_refused():
    rows = [["Mum", "Ben"], [24, 17]]
    with pytest.raises(gs.InputError, match="figures on the tabs"):
        fit(workbook(rows, rows), "scores.xlsx")
    with pytest.raises(gs.InputError, match="not an xlsx workbook"):
        fit(CLEAN, "scores.xlsx")
    huge = io.BytesIO(workbook(rows))
    with zipfile.ZipFile(huge, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 11_000_000)
    with pytest.raises(gs.InputError, match="unpacks to over 10 MB"):
        fit(huge.getvalue(), "scores.xlsx")


def test_names_stay_text_in_all_that_is_written(tmp_path):
    names = ["=1+1", "<b>Ben</b>", '$x$ "Cy"\\n']
    fit(pd.DataFrame(GAMES, columns=names), out="out")
    assert "<b>Ben" not in (tmp_path / "out/report.html").read_text("utf-8")
    assert "\n'=1+1," in (tmp_path / "out/speeds.csv").read_text("utf-8")
    assert list(gs.run("out/experiment.toml", games=10, risk_games=0).summary["player"]) == names
