"""Sheets as people keep them. Each gives the clean sheet's games, or a message that says why not."""

import datetime
import io
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import gorilla_sim as gs
from tests.runs import seams

NAMES = ("Mum", "Zoë", "Ben")
GAMES = [(28, 21, 14), (19, 26, 15), (31, 16, 20), (24, 22, 11), (22, 29, 17), (33, 18, 13)]
ROUNDS = [
    (game, number, *(score // 3 + (score % 3 if number == 3 else 0) for score in scores))
    for game, scores in enumerate(GAMES, 1)
    for number in (1, 2, 3)
]


def text(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def beside(heading, values, first=False):
    rows = [(heading, NAMES), *zip(values, GAMES, strict=True)]
    return text(*((value, *row) if first else (*row, value) for value, row in rows))


def long(header, label):
    """A row for each score, behind what `label` makes of the game's number and the player's."""
    cells = ((game, seat, score) for game, scores in enumerate(GAMES, 1) for seat, score in enumerate(scores))
    return f"{header},Player,Score\n" + text(*((label(game, seat), NAMES[seat], score) for game, seat, score in cells))


def turned(sheet):
    return text(*zip(*(line.split(",") for line in sheet.splitlines()), strict=True))


def upside_down(sheet):
    header, *rows = sheet.splitlines(keepends=True)
    return header + "".join(reversed(rows))


def workbook(*tabs, change=lambda book: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for number, rows in enumerate(tabs, 1):
        tab = book.create_sheet(f"T{number}")
        for row in rows:
            tab.append(row)
    change(book)
    book.save(file)
    return file.getvalue()


def saved(content):
    if isinstance(content, pd.DataFrame):
        return content
    content = content.encode() if isinstance(content, str) else content
    (path := Path("scores.xlsx" if content.startswith(b"PK") else "scores.csv")).write_bytes(content)
    return path


def fit(content, **options):
    return gs.fit(saved(content), games=1, threads=1, **options)


def read(content, *columns, kind="scores", **options):
    """The sheet as a fit stores it. Fitting each of the many below would tell no more."""
    with pytest.MonkeyPatch.context() as patching:
        seams.fit_nothing(patching.setattr)
        request = gs.fit(**{kind: saved(content)}, columns=columns or None, threads=1, **options).info["request"]
    sheet = request[kind]
    return SimpleNamespace(**sheet | {"games": [SimpleNamespace(**game) for game in sheet.get("games", ())]})


def games_of(sheet):
    assert sorted(sheet.names) == sorted(NAMES)
    return [tuple(game.scores.get(name) for name in NAMES) for game in sheet.games]


def games_in(content, *columns):
    return games_of(read(content, *columns))


def short(value):
    return value[:40] if isinstance(value, str) else type(value).__name__


CLEAN = text(NAMES, *GAMES)
NUMBERED = beside("Game", range(1, 7), first=True)
LONG = long("Game", lambda game, seat: game)
DAYS = ["28/12/2025", "30/12/2025", "2/1/2026", "2/1/2026", "11/1/2026", "1/2/2026"]
LEADS = [sorted(game)[2] - sorted(game)[1] for game in GAMES]
BY_PLACE = [[each for pair in sorted(zip(game, NAMES, strict=True))[::-1] for each in pair[::-1]] for game in GAMES]


@pytest.mark.parametrize(
    "content",
    [
        turned(NUMBERED).replace("Game", "Player"),
        turned(CLEAN),
        turned(beside("Name", [f"Game {n}" for n in range(1, 7)], first=True) + "Total,157,132,90\n"),
        turned(NUMBERED.replace("Game", "Player") + "Score,157,132,90\n"),
        turned(beside("Date", ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat"], first=True)),
        beside("", ["Home", "Away", "Park", "Train", "Gran's", "Xmas"], first=True),
        LONG,
        LONG.replace("2,Mum", "2, mum. ").replace("3,Zoë", ",ZOË"),
        long("Game,Timestamp", lambda game, seat: f"{game},2026-03-01 19:{game}{seat}:00"),
        long("Date,Game", lambda game, seat: f"2026-03-0{(game + 1) // 2} 19:0{seat},{(game + 1) % 2 + 1}"),
        long("Timestamp", lambda game, seat: f"2026-03-0{game}T19:0{seat}"),
        long("#,Game", lambda game, seat: f"{3 * game + seat},{game}"),
        "Our games,,,\n,,,\n" + beside("", [""] * 6, first=True),
        "2026\n" + CLEAN,
        beside("Winner", ["Mum", "Zoë"] * 3).replace(",", ";"),
        NUMBERED + "Total,157,132,90\n",
        CLEAN + "157,132,90\n",
        CLEAN + "157,132,90\n26.17,22,15\n",
        CLEAN.replace("Ben\n", "Ben\npoints,points,points\n") + "Mum won thrice,,\n",
        CLEAN.replace(",", "\t").replace("Ben", " Ben "),
        CLEAN.replace("Mum,Zoë,Ben", "Mum score,Zoë's score,Ben_points"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("ë", "e\N{COMBINING DIAERESIS}"),
        pd.DataFrame(GAMES, columns=NAMES),
        pd.DataFrame(GAMES, columns=NAMES).T,
        pd.read_csv(io.StringIO(LONG)),
        text(["Winner", "Winner score", "Second", "Second score", "Third", "Third score"], *BY_PLACE),
        text(["Player 1", "Score 1", "Player 2", "Score 2", "Player 3", "Score 3"], *BY_PLACE),
        text(["Player", "Score"] * 3, *BY_PLACE),
        text(("Game", "Round", *NAMES), *ROUNDS),
        text(("Game", "Round", *NAMES), *((game if n == 1 else "", n, *rest) for game, n, *rest in ROUNDS)),
        text(("Round", *NAMES), *(row[1:] for row in ROUNDS)),
        text(("Game", *NAMES), *((game, *rest) for game, _, *rest in ROUNDS)),
        "Game,Round,Player,Score\n"
        + text(*((*row[:2], name, row[2 + seat]) for row in ROUNDS for seat, name in enumerate(NAMES))),
        text(
            ("Game", "Round", *NAMES),
            *((g, r, *((s + r - 1) // 2 for s in game)) for g, game in enumerate(GAMES, 1) for r in (1, 2)),
        ),
        beside("Round", range(1, 7), first=True),
        beside("Winner", ["M", "Z", "M", "M", "Z", "M"]).replace("28,", "2.8E+01,"),
        beside("Round", [1, 2, 3, 1, 2, 3], first=True),
        beside("Game", [1, 2, 3, 4, 5, ""], first=True),
        beside("Game", [1, 2, 3, 3, 4, 5], first=True),
        beside("Date", ["2026-03-01", "", "2026-03-08", "2026-03-08", "2026-03-09", ""], first=True),
    ],
    ids=short,
)
def test_every_layout_gives_the_clean_sheets_games(content):
    assert games_in(content) == GAMES


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("Week", [3, 9, 10, 22, 23, 40]),
        ("Week no.", [3, 9, 10, 22, 23, 40]),
        ("Duration", [12, 9, 15, 11, 8, 14]),
        ("Time (min)", [12, 9, 15, 11, 8, 14]),
        ("Length", [12, 9, 15, 11, 8, 14]),
        ("Gorillas", [4, 5, 4, 6, 4, 4]),
        ("Number of snacks", [2, 9, 4, 0, 7, 3]),
        ("Margin", LEADS),
        ("Woche", range(14, 20)),
        ("Vorsprung", LEADS),
        ("Spanne", [max(game) - min(game) for game in GAMES]),
        ("Top", [max(game) for game in GAMES]),
        ("Summe", [sum(game) for game in GAMES]),
        ("Mum so far", np.cumsum([game[0] for game in GAMES])),
        ("Mum rank", [1, 2, 1, 1, 2, 1]),
        ("Jahr", [2025, 2025, 2026, 2026, 2026, 2026]),
        ("Mood", [4.5, 3.5, 2, 4.5, 1.5, 5]),
        ("Began", ["19:30", "18:05", "19:12", "20:00", "17:45", "19:30"]),
        ("Took", ["12 min", "9 min", "15 min", "11 min", "8 min", "14 min"]),
    ],
)
@pytest.mark.parametrize("first", [False, True])
def test_figures_that_are_no_players_are_set_aside_whatever_they_are_called(heading, values, first):
    sheet = read(written := beside(heading, values, first))
    assert games_of(sheet) == GAMES and sheet.left_out[0].startswith(f"the column {heading}")
    assert games_in(turned(written)) == GAMES


@pytest.mark.parametrize("shape", [str, turned])
def test_small_figures_that_swing_less_than_anyones_scores_are_asked_about(shape):
    snacks = [3, 4, 5, 4, 3, 4, 4, 5, 3, 4, 5, 4, 4, 3, 4, 5, 4, 3]
    sheet = text((*NAMES, "Snacks"), *((*game, count) for game, count in zip(GAMES * 3, snacks, strict=True)))
    with pytest.raises(gs.InputError, match="Snacks may be a player's, or something that hardly changes"):
        read(shape(sheet))


def test_whoever_has_a_column_for_a_handicap_is_a_player_however_steady():
    rows = ((*game, 3 + number % 2, "") for number, game in enumerate(GAMES * 3))
    assert list(read(text((*NAMES, "Tot", "Tot head start"), *rows)).names) == [*NAMES, "Tot"]


@pytest.mark.parametrize("name", ["Ben (+6)", "Ben +6", "+6 Ben", "Ben [4 s]", "Ben (-4)", "Ben (head start 6)"])
def test_a_handicap_is_no_part_of_a_name(name):
    wide, later = CLEAN.replace("Ben", name), beside(name, [""] * 6) + "25,20,,21\n"
    for sheet in wide, turned(wide), later, LONG.replace("6,Ben", f"6,{name}"):
        with pytest.raises(gs.InputError, match=r'Write just the name, .* "Ben head start"'):
            read(sheet)


@pytest.mark.parametrize(
    "below",
    [
        "Best,33,29,20\n",
        "Schlechteste,19,16,11\n",
        "Summe,157,132,90\nSchnitt,26,22,15\n",
        "Siege,4,2,0\n",
        "\nPlayer,Score\nMum,157\nZoë,132\nBen,90\n",
        "\nPlayer,Score\nMum,33\nZoë,29\nBen,20\n",
    ],
    ids=short,
)
def test_figures_about_the_games_are_no_games(below):
    sheet = read(NUMBERED + below)
    assert games_of(sheet) == GAMES and len(sheet.left_out) > 1


@pytest.mark.parametrize("heading", ["Ben HS", "Ben start", "Ben +"])
def test_a_head_start_under_another_heading_is_not_taken_for_a_player(heading):
    with pytest.raises(gs.InputError, match='goes under "Ben head start"'):
        read(beside(heading, ["", "", 4, 4, 6, 6]))


@pytest.mark.parametrize("rounds", [2, 3, 5])
def test_running_totals_of_rounds_are_neither_added_up_nor_games(rounds):
    steps = range(1, rounds + 1)
    rows = [(g, r, *(score * r // rounds for score in game)) for g, game in enumerate(GAMES, 1) for r in steps]
    with pytest.raises(gs.InputError, match="running totals"):
        read(text(("Game", "Round", *NAMES), *rows))


def test_a_sheet_that_has_grown_is_named_as_why_a_fit_cannot_resume():
    fit(CLEAN, out="ours", plots=False)
    with pytest.raises(gs.InputError, match=r"ours: the score sheet has changed\."):
        fit(CLEAN + "25,20,18\n", out="ours", resume=True)


def test_a_head_start_does_not_end_in_silence_with_its_tab():
    first, second = ([("Game", *NAMES), *((n, *GAMES[n]) for n in games)] for games in ((1, 2), (3, 4)))
    first.insert(1, ("Head start", 0, 0, 6))
    with pytest.raises(gs.InputError, match=r"Ben has a handicap in .*T1.* holds in .*T2"):
        read(workbook(first, second))
    second.insert(1, ("Head start", 0, 0, 0))
    assert [game.head_starts["Ben"] for game in read(workbook(first, second)).games] == [6, 6, 0, 0]


def test_standings_beside_the_games_are_no_games():
    rows = CLEAN.splitlines()
    rows[:4] = map(",,".join, zip(rows, ["Player,Score", "Mum,157", "Zoë,132", "Ben,90"], strict=False))
    assert games_in("\n".join(rows)) == GAMES


def test_a_game_with_a_word_for_its_number_is_still_a_game():
    assert games_in(NUMBERED.replace("\n3,", "\nXmas,")) == GAMES


def test_real_scores_are_hardly_ever_taken_for_anything_else():
    players = [gs.Player("instant", name=name, speed=speed) for name, speed in zip(NAMES, (1.2, 1, 0.3), strict=True)]
    played = gs.run(gs.Experiment(players=players), games=1800, risk_games=0, keep="games", threads=1).games
    for scores in played["score"].to_numpy().reshape(-1, 6, 3):
        sheet = read(text(NAMES, *scores), any_totals=True)
        assert (sheet.names, len(sheet.games)) == ([*NAMES], 6)


@pytest.mark.parametrize(
    "content",
    [
        upside_down(NUMBERED),
        upside_down(beside("Date", DAYS)),
        upside_down(beside("Date", [f"2026-0{month}-01" for month in range(1, 7)])),
        upside_down(beside("Date", [f"{day} March 2026" for day in range(8, 14)])),
        upside_down(long("Game", lambda game, seat: f"Game {game}")),
        beside("Date", DAYS),
        beside("Date", ["12/30/25", "1/2/26", "", "1/11/26", "2/1/26", "2/3/26"]),
        beside("Date", ["28 Dec", "29 Dec", "30 Dec", "1 Jan", "2 Jan", "3 Jan"]),
        beside("Game", [1, 2, 3, 1, 2, 3]),
        text(("Game", *NAMES), *sorted(((n, *game) for n, game in enumerate(GAMES, 1)), key=lambda row: row[1])),
    ],
    ids=short,
)
def test_the_oldest_game_comes_first(content):
    assert games_in(content) == GAMES


WITH_COLUMNS = "Date,Mum,Ben,Ben head start,Mum delay\n2026-03-01,31,22,,\n2026-03-08,36,37,11,\n2026-03-09,32,30,,4\n"
WITH_ROWS = "Game,Mum,Ben\n1,31,22\nHead start,0,11\n2,36,37\nHead start,,\nDelay,4s,\n3,32,30\n"


@pytest.mark.parametrize(
    "content",
    [
        WITH_COLUMNS,
        WITH_COLUMNS.replace("Ben head start", "Head-start (ben)").replace("Mum delay", "Mum's start delay (s)"),
        WITH_COLUMNS.replace("Ben head start", "ben_head_start") + "2026-03-10,,,11,\n",
        turned(WITH_COLUMNS),
        WITH_ROWS,
        turned(WITH_ROWS),
        "Game,Mum,Ben,Ben head start\nHead start,,5,\n1,31,22,0\n2,36,37,+11\nDelay,4,,\n3,32,30,0\n",
        "Game,Player,Score,Head start,Delay\n"
        "1,Mum,31,,\n1,Ben,22,,\n2,Mum,36,,\n2,Ben,37,11,\n3,Mum,32,,4\n3,Ben,30,,\n",
        "Game,Player,Score\n1,Mum,31\n1,Ben,22\nHead start,Mum,0\n,Ben,11\n2,Mum,36\n2,Ben,37\nHead start,Ben,0\n"
        "Delay,Mum,4\n3,Mum,32\n3,Ben,30\n",
        "Game,Round,Mum,Ben,Ben head start,Mum delay\n1,1,15,11\n1,2,16,11\n2,1,16,21,11\n2,2,10,6\n2,3,10,10\n"
        "3,1,16,15,,4\n3,2,16,15,,4\n",
    ],
    ids=short,
)
def test_each_game_has_its_own_handicaps(content):
    sheet = read(content)
    assert [game.scores for game in sheet.games] == [{"Mum": m, "Ben": b} for m, b in [(31, 22), (36, 37), (32, 30)]]
    assert [game.head_starts["Ben"] for game in sheet.games] == [0, 11, 0]
    assert [game.delays["Mum"] for game in sheet.games] == [0, 0, 4]
    assert not any(game.head_starts.get("Mum") or game.delays.get("Ben") for game in sheet.games)


def test_empty_handicap_columns_state_that_there_were_none():
    assert read("Date,Mum,Ben,Ben head start\n2026-03-01,31,22,\n").games[0].head_starts == {"Ben": 0}
    assert read(CLEAN).games[0].head_starts == {}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "there are no scores"),
        ("Date,Mum,Ben\n", "there are no scores"),
        ("Mum\n24\n19\n", "no scores under the names of 2 players"),
        (",Mum,Ben\nHome,34,27\nAway,29,32\n", "across the top .Mum, Ben. or down the side .Home, Away."),
        ("Mum,Ben,mum\n24,17,12\n", "is in row 1, column A and in row 1, column C"),
        ("Mum,,Ben\n24,17,12\n", "row 1, column B is empty, but scores follow it"),
        (CLEAN + "2O,11,20\n22,11,20\n", 'row 8, column A has "2O", which is no score'),
        (beside("Ann", ["7+8", "3+9", "5+5", "7+2", "6+8", "4+4"]), r'row 2, column D has "7\+8", which is no score'),
        (beside("Ann", ["ill", "ill", "ill", "ill", 7, 9]), 'row 2, column D has "ill"'),
        (
            beside("Gast", [9] * 6),
            r"Gast may be a player's, or something .*columns=\['Mum', 'Zoë', 'Ben'\]",
        ),
        (
            "Mum,Ben,Gap\n40,22,18\n35,29,6\n38,21,17\n33,31,2\n41,19,22\n",
            "Gap may be a player's, or the winner's lead",
        ),
        ("Winner,Winning score,Loser,Losing score\nMum,34,Ben,22\nMum,31,Ben,28\n", "seem to go by place"),
        ("Winner,Winner score,Second score\nMum,34,22\nBen,31,28\n", "seem to go by place"),
        (NUMBERED.replace("\n3,", "\nHead strat,2,5,11\n3,"), 'row 4, column A has "Head strat"'),
        ("Mum,Ben\n" + "24,17\n" * 12_000, "12,001 rows"),
        (NUMBERED + "Target,25,20,15\n", 'row 8, column A has "Target", where the games have a number'),
        (NUMBERED + "\nPlayer,Score\nMum,25\nZoë,20\nBen,15\n", "two tables of scores, from row 1 and from row 9"),
        (CLEAN + "35,29,0\n", 'Ben has 0 in row 8, column C.*If Ben was away, leave the cell empty.*"0 points"'),
        ("Player,Score\nMum,24\nBen,12\nMum,20\n", "Mum has a second score"),
        (NUMBERED + "Head start,0,2,6\n", 'row 8, column A has "Head start", but no game follows'),
        (beside("Head start", [5] * 6), "names none of the players"),
        (beside("Benn head start", [5] * 6), '"Benn head start", which names none of the players'),
        (beside("Ben handicap", [5] * 6), "Write Head start for points, or Delay for seconds"),
        (beside("Ben head start", [5, 5, 101, 5, 5, 5]), "row 4, column D is Ben's head start: 101 is out of range"),
        (beside("Ben head start", [5, 5, 2.5, 5, 5, 5]), "row 4, column D .* not a whole number"),
        (beside("Ben delay", [5, "lots", 1, 5, 5, 5]), "row 3, column D is Ben's delay: .* not a number of seconds"),
        (CLEAN + "240,11,20\n", r"row 8 \(Mum 240, Zoë 11, Ben 20\): that takes 271 points .* worth 85"),
        (CLEAN + "-4,11,20\n", "row 8 .*Mum cannot score under 0"),
        (CLEAN + "24.5,11,20\n", "row 8 .*not a whole number"),
        (CLEAN + "0,0,0\n", "row 8 .*nobody scored"),
        (CLEAN + "24,,\n19,22,15\n", "row 8 .*only one player has a score"),
        ("Mum,Ben\n24,17\n43,39\n70,50\n", "running totals"),
        (text(NAMES, *np.cumsum(GAMES, axis=0)), "running totals"),
        (text("ABCDEFGHI", [7, 9, 5, 8, 11, 6, 4, 10, 7]), "row 2 has 9 scores, and a table seats at most 8"),
        ("Game,Player,Score\n" + text(*((n // 2, f"P{n}", 30) for n in range(32))), "32 people.* at most 30"),
        (b"\x00\x01\x02\xff" * 9, "is not text"),
        (CLEAN.encode("utf-16")[:-1], "is not text"),
        ("Mum,Ben\n" + "24,17\n" * 2001, "2,001 games"),
        ("Mum,Ben\n" + "24,17\n" * 400_000, "over 2 MB"),
        ("a," * 1000 + "\na" * 1000, "over 200,000 cells"),
        (workbook([NAMES, *GAMES], [NAMES, *GAMES[2:]]), 'the tabs "T1" and "T2" have games in common'),
        (workbook([NAMES, *GAMES], [NAMES, (20, "2O", 20), (21, 19, 22)]), 'tab "T2", row 2, column B has "2O"'),
        (workbook([NAMES, *GAMES, (20, "=7+8", 20)]), "row 8, column B .* a formula that was never worked out"),
        (workbook([["notes"]], [["more"]]), "none of the tabs has scores"),
    ],
    ids=short,
)
def test_a_sheet_that_cannot_be_read_is_refused_with_the_reason(content, message):
    with pytest.raises(gs.InputError, match=message):
        fit(content)


def test_columns_settle_who_the_players_are():
    assert games_in(beside("Gast", [9] * 6), "mum", "Zoë", "Ben") == GAMES
    assert games_in(beside("Dauer", [12, 9, 15, 11, 8, 14]), "Mum, Zoë,Ben") == GAMES
    assert games_in(LONG + "6,Table,64\n", *NAMES) == GAMES
    either_way = ",Mum,Ben\nHome,34,27\nAway,29,32\n"
    assert read(either_way, "Home,Away").games[0].scores == {"Home": 34, "Away": 29}
    assert read(either_way, "Mum,Ben").games[0].scores == {"Mum": 34, "Ben": 27}
    assert read(text(("Age", "Winner", "R2"), *GAMES), "Age,Winner,R2").names == ["Age", "Winner", "R2"]
    with pytest.raises(gs.InputError, match='no column or row is called "Benn"'):
        read(CLEAN, "Mum,Benn")
    with pytest.raises(gs.InputError, match="name every player"):
        read(CLEAN, "Mum")


@pytest.mark.parametrize(
    "names", [("Sun", "Mon"), ("Sun", "Mon", "Ben"), ("Ann", "Ann Marie", "May"), ("Gorilla", "Ben (6)", "R2-D2")]
)
@pytest.mark.parametrize("shape", [str, turned])
def test_a_name_may_look_like_something_else(names, shape):
    assert read(shape(text(names, *(game[: len(names)] for game in GAMES)))).names == [*names]


def test_a_zero_is_a_score_where_it_is_likely_or_the_user_says_so():
    assert read(CLEAN + "35,29,0 points\n").games[-1].scores["Ben"] == 0
    assert read(CLEAN + "35,29,0\n", any_totals=True).games[-1].scores["Ben"] == 0
    assert read("Mum,Dad,Tot\n30,28,4\n25,33,0\n35,24,6\n").games[1].scores["Tot"] == 0


def test_a_book_holds_thirty_people():
    rows = [
        [30 + (game + seat) % 7 if seat in (game, (game + 1) % 30) else "" for seat in range(30)] for game in range(30)
    ]
    sheet = read(text([f"P{seat}" for seat in range(30)], *rows))
    assert (len(sheet.names), {len(game.scores) for game in sheet.games}) == (30, {2})


def test_a_blank_is_a_game_sat_out():
    assert list(fit(CLEAN + "30,,25\n28,-,31\n").speeds["games"]) == [8, 6, 8]


@pytest.mark.parametrize("names", [("Åsa", "Mum"), ("Þór", "Ægir"), ("É", "Ñu"), ("Œ", "ÿ")])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_short_sheet_is_not_taken_for_another_encoding(names, encoding):
    sheet = read(text(names, (30, 28)).encode(encoding))
    assert (sheet.names, bool(sheet.remarks)) == ([*names], encoding == "cp1252")


def test_a_workbook_gives_the_clean_sheets_speeds():
    rows = [["Thataway!"], [], [None, *NAMES], *([None, *game] for game in GAMES)]
    assert fit(workbook(rows, [["notes"]])).speeds.equals(fit(CLEAN).speeds)


def test_tabs_are_read_in_order_but_for_those_with_no_games():
    months = [NAMES, *GAMES[:4]], [NAMES[::-1], *(game[::-1] for game in GAMES[4:])]
    standings = [("Player", "Score"), *zip(NAMES, (157, 132, 90), strict=True)]
    prices = [("Item", "Price", "Count"), ("Cards", 9, 1), ("Crisps", 2, 3)]
    assert games_of(sheet := read(workbook(standings, *months, prices))) == GAMES
    assert sheet.left_out == ['the tab "T1" (no games)', 'the tab "T4" (no games)']
    dated = [(datetime.date(2026, month, 1), *game) for month, game in enumerate(GAMES, 1)]
    assert games_in(workbook([("Date", *NAMES), *dated[3:]], [("Date", *NAMES), *dated[:3]])) == GAMES


def test_a_workbook_is_read_as_it_is_seen():
    def change(book):
        tab = book["T1"]
        tab.row_dimensions[9].hidden = True
        tab.column_dimensions.group("D", "E", hidden=True)
        tab.merge_cells("A1:C1")
        tab.merge_cells("A10:B10")
        tab["Z9000"].number_format = "0.00"
        tab["XFD1048576"].number_format = "0.00"
        book["T2"].sheet_state = "hidden"

    rows = [[2026], (*NAMES, "Ann", "Cy"), *((*game, 5, 9) for game in GAMES), (20, 20, 20), (25, None, 12)]
    sheet = read(workbook(rows, [NAMES, (30, 20, 10)], change=change))
    assert games_of(sheet) == [*GAMES, (25, 25, 12)]
    assert ["hidden" in remark for remark in sheet.remarks] == [True, True]


def test_a_formula_that_gives_nothing_is_empty():
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook([NAMES, *GAMES, (30, '=IF(1,"",2)', 25)]))) as typed,
        zipfile.ZipFile(file, "w") as worked_out,
    ):
        for name in typed.namelist():
            worked_out.writestr(name, typed.read(name).replace(b'<c r="B8">', b'<c r="B8" t="str">'))
    assert games_in(file.getvalue()) == [*GAMES, (30, None, 25)]


def test_a_workbook_that_cannot_be_trusted_is_refused():
    with pytest.raises(gs.InputError, match="not an xlsx workbook"):
        fit("PK" + CLEAN)
    huge = io.BytesIO(workbook([NAMES, *GAMES]))
    with zipfile.ZipFile(huge, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 11_000_000)
    with pytest.raises(gs.InputError, match="unpacks to over 10 MB"):
        fit(huge.getvalue())
    with pytest.raises(gs.InputError, match="over 200,000 cells"):
        fit(workbook([NAMES, *GAMES], change=lambda book: book["T1"].merged_cells.add("C7:XFD1048576")))


def test_what_was_read_and_what_was_set_aside_is_said(cli):
    saved((beside("Date", [f"{day} May" for day in range(1, 7)], True) + "Total,157,132,90\n").encode("cp1252"))
    out = " ".join(cli("fit", "scores.csv", "-n", 1, "--no-plots").out.split())
    assert "6 games of Mum, Zoë and Ben; left out the column Date and the row Total." in out
    assert "Windows-1252" in out


def test_the_rules_and_head_starts_decide_what_is_possible():
    assert len(fit(CLEAN + "-4,31,30\n", set={"rules.bonus": "-3 * scooped"}).real_scores) == 21
    with pytest.raises(gs.InputError, match="Ben cannot score under 13, since a score includes the head start"):
        fit(CLEAN, set={"players.Ben.head_start": 13})


def test_names_stay_text_in_all_that_is_written(tmp_path, monkeypatch):
    names = ["=1+1", "<b>Ben</b>", '$x$ "Cy"\\n']
    seams.draw_nothing(monkeypatch.setattr)
    fit(pd.DataFrame(GAMES, columns=names), out="out")
    assert "<b>Ben" not in (tmp_path / "out/report.html").read_text("utf-8")
    assert "\n'=1+1," in (tmp_path / "out/speeds.csv").read_text("utf-8")
    assert list(gs.run("out/experiment.toml", games=10, risk_games=0).summary["player"]) == names


@pytest.mark.parametrize(
    "content",
    [
        "Player,Action,Seconds\nBen,lay,1.9\nBen,lay,2\nBen,draw,1.05\n",
        "Player,Action,Seconds\nBen,lay,1,9\nBen,lay,2\nBen,draw,1,05\n",
        "Player,Seconds,Action\nBen,1,9,lay\nBen,2,lay\nBen,1,05,draw\n",
        "Player,Action,Seconds,Notes\nBen,lay,1,9,tired\nBen,lay,2\nBen,draw,1,05\n",
        "Player,Action,Seconds,Try\nBen,lay,1.9,1\nBen,lay,2,2\nBen,draw,1.05,1\n",
        "Player;Action;Seconds\nBen;lay;1,9\nBen;lay;2\nBen;draw;1,05\n",
        "Player,Action,Seconds\nBen,lay,1.9s\n,,2\n,Draw,1050 ms\n",
        workbook(
            [NAMES, *GAMES], [("Who", "What", "Time (s)"), ("Ben", "lay", 1.9), (None, "lay", 2), (None, "draw", 1.05)]
        ),
    ],
    ids=short,
)
def test_timings_as_people_write_them(content):
    assert read(content, kind="times", players=["Mum", "Ben"]).timings == {"Ben": {"lay": [1.9, 2], "draw": [1.05]}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Player,Action,Seconds,Notes\nBen,lay,1,9\n", "row 2 could mean 1 or 1.9 seconds"),
        ("Player,Action,Seconds\nBen,lay,1.9\nAnn,,2\n", "row 3, column B: unknown action"),
        ("Player,Action,Seconds\n,lay,1.9\n", "row 2, column A: a name has"),
        ("Player,Action,Seconds\nBen,lay,190\n", "row 2, column C: .* is out of range"),
        (CLEAN, "no timings in columns headed Player, Action and Seconds"),
    ],
    ids=short,
)
def test_timings_that_cannot_be_read_are_refused_with_the_reason(content, message):
    with pytest.raises(gs.InputError, match=message):
        gs.fit(times=saved(content))
