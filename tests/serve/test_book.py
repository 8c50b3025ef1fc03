"""The score book, through the requests that the page sends."""

import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import openpyxl
import psutil
import pytest

import gorilla_sim as gs

TODAY = date.today().isoformat()
SHEET = "Date,Mum,Ben\n2026-03-01,31,22\n2026-03-08,26,27\n"


def scores(book):
    return [{each["name"]: (each["score"], each["head_start"]) for each in game["entries"]} for game in book["games"]]


def mistakes(response):
    return {each["key"]: each["text"] for each in response.json()["mistakes"]}


def test_a_new_book_is_read_by_the_commands(served):
    served.seat(Mum=None, Zoë=6)
    assert served.save(Mum=(31, 0), Zoë=(33, 14)).status_code == 200
    assert served.save(Mum=45, Zoë=0).status_code == 200
    assert served.file.read_bytes().decode().splitlines() == [
        "\ufeffGame,Date,Mum,Zoë,Mum head start,Zoë head start",
        f"1,{TODAY},31,33,,14",
        f"2,{TODAY},45,0 points,,0",
    ]
    assert gs.fit(served.file, games=1).speeds.set_index("player")["games"].to_dict() == {"Mum": 2, "Zoë": 2}
    assert served.book["people"][1] == {"name": "Zoë", "age": 6, "has_games": True}


@pytest.mark.parametrize(
    ("before", "after", "encoding"),
    [
        (
            'Our games\n\nDate,Mum,Zoë,Notes\n2026-03-01, 31,22,"wet, cold"\n2026-03-08,26,27,\nTotal,57,49,\n',
            'Our games\n\nDate,Mum,Zoë,Notes,Zoë head start\n2026-03-01, 31,22,"wet, cold"\n2026-03-08,26,27,\n'
            f"{TODAY},30,35,,9\nTotal,57,49,\n",
            "utf-8-sig",
        ),
        (
            "Game;Mum;Zoë\r\nGame 1;31;22\r\nGame 2;26;27",
            "Game;Mum;Zoë;Zoë head start\r\nGame 1;31;22\r\nGame 2;26;27\r\nGame 3;30;35;9\r\n",
            "cp1252",
        ),
        (
            "Game\tPlayer\tScore\n1\tMum\t31\n1\tZoë\t22\n",
            "Game\tPlayer\tScore\tHead start\n1\tMum\t31\n1\tZoë\t22\n2\tMum\t30\n2\tZoë\t35\t9\n",
            "utf-16",
        ),
        (
            "Player,1,2,Total\nMum,31,26,57\nZoë,22,27,49\n",
            "Player,1,2,3,Total\nMum,31,26,30,57\nZoë,22,27,35,49\nZoë head start,,,9\n",
            "utf-8",
        ),
        (
            "Game,Mum,Zoë\nHead start,4,0\n1,31,22\n",
            "Game,Mum,Zoë,Mum head start,Zoë head start\nHead start,4,0\n1,31,22\n2,30,35,0,9\n",
            "utf-8",
        ),
    ],
    ids=["notes and totals", "Excel's", "long", "a row for each player", "a row of head starts"],
)
def test_a_game_is_added_in_the_sheets_own_form(served, before, after, encoding):
    served.file.write_bytes(before.encode(encoding))
    earlier = scores(served.book)
    reply = served.save(Mum=30, Zoë=(35, 9))
    assert scores(reply.json()["book"]) == [*earlier, {"Mum": (30, 0), "Zoë": (35, 9)}]
    assert served.file.read_bytes() == after.encode(encoding)
    assert scores(served.change("remove", number=len(earlier) + 1).json()["book"]) == earlier
    for _ in range(2):
        served.change("undo")
    assert served.file.read_bytes() == before.encode(encoding)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "Ours\n\nDate,Mum,Ben,Ann,Ben head start\n2026-03-02,36,37,,11\n2026-03-01,31,22,,\nTotal,67,59,,\n",
            f"Ours\n\nDate,Mum,Ben,Ann,Ben head start\n{TODAY},,35,30,9\n2026-03-02,36,37,,11\n2026-03-01,31,22,,\n"
            "Total,67,59,,\n",
        ),
        (
            "Ours\nGame,2,1,Total\nMum,36,31,67\nBen,37,22,59\nAnn,,,\nBen head start,11,,\n",
            "Ours\nGame,3,2,1,Total\nMum,,36,31,67\nBen,35,37,22,59\nAnn,30,,,\nBen head start,9,11,,\n",
        ),
        ("Game,Player,Score\n", "Game,Player,Score,Head start\n1,Ben,35,9\n1,Ann,30\n"),
    ],
    ids=["the newest on top", "the newest in front", "only headings"],
)
def test_a_game_goes_where_the_sheet_has_its_newest(served, before, after):
    served.file.write_text(before)
    served.seat(Ben=6, Ann=None)
    assert served.save(Ben=(35, 9), Ann=30).status_code == 200
    assert served.file.read_text() == after


def test_a_newcomer_gets_a_column_and_a_correction_touches_one_cell(served):
    served.file.write_text(SHEET)
    served.seat(Mum=None, Ben=6, Gran=None)
    served.save(Ben=20, Gran=33)
    served.save("correct", number=1, Mum=32, Ben=22)
    assert served.file.read_text() == f"Date,Mum,Ben,Gran\n2026-03-01,32,22\n2026-03-08,26,27\n{TODAY},,20,33\n"
    assert served.book["playing"] == ["Ben", "Gran"]


def test_a_sheet_of_headings_gives_the_people(served):
    served.file.write_text("Date,Mum,Ben,Notes\n")
    assert served.book["playing"] == ["Mum", "Ben"]
    served.save(Mum=31, Ben=22)
    assert served.file.read_text() == f"Date,Mum,Ben,Notes\n{TODAY},31,22,\n"


def test_the_only_game_can_be_removed_and_another_entered(served):
    served.seat(Mum=None, Ben=6)
    served.save(Mum=31, Ben=22)
    assert served.change("remove", number=1).json()["book"]["games"] == []
    assert scores(served.save(Mum=26, Ben=27).json()["book"]) == [{"Mum": (26, 0), "Ben": (27, 0)}]


@pytest.mark.parametrize(
    ("typed", "key", "words"),
    [
        ({"Mum": 31, "Ben": 220}, "entries.1", "85"),
        ({"Mum": 31, "Ben": (5, 11)}, "entries.1", "11"),
        ({"Mum": "3l", "Ben": 22}, "entries.0", "3l"),
        ({"Mum": "", "Ben": 22}, "entries.0", "Type a score"),
        ({"Mum": 31, "Ben": (22, 101)}, "entries.1", "0 to 100"),
        ({"Mum": 60, "Ben": 60}, "", "85"),
        ({"Mum": 31, "Stranger": 22}, "entries.1", "not in the book"),
    ],
)
def test_an_impossible_game_is_refused_at_its_field(served, typed, key, words):
    served.file.write_text(SHEET)
    assert words in mistakes(served.save(**typed))[key]
    assert served.file.read_text() == SHEET


@pytest.mark.parametrize("name", ["=1+1", "Total", "Ann (+6)", "mum", "A\x07"])
def test_a_name_that_a_sheet_would_misread_is_refused(served, name):
    assert list(mistakes(served.seat(Mum=None, **{name: 7}))) == ["people.1"]
    assert not list(served.folder.iterdir())


def test_a_double_tap_saves_once_and_a_second_phone_is_refused(served):
    served.file.write_text(SHEET)
    game = {"version": served.book["version"], "entries": [{"name": name, "score": "25"} for name in ("Mum", "Ben")]}
    with ThreadPoolExecutor(4) as phones:
        taps = phones.map(lambda phone: served.client.post("/api/book/add", json=game | {"id": phone}), "aabb")
        replies = list(taps)
    assert [reply.status_code for reply in replies] in ([200, 200, 409, 409], [409, 409, 200, 200])
    assert [len(reply.json()["book"]["games"]) for reply in replies] == [3] * 4


def test_a_spreadsheets_change_is_never_lost(served):
    served.file.write_text(SHEET)
    version = served.save(Mum=25, Ben=25).json()["book"]["version"]
    served.file.write_text(edited := served.file.read_text().replace("31", "32"))
    refused = served.change("remove", number=2, version=version)
    assert (refused.status_code, scores(refused.json()["book"])[0]["Mum"]) == (409, (32, 0))
    assert "nothing to undo" in mistakes(served.change("undo"))[""]
    assert served.file.read_text() == edited

    served.file.write_text(broken := SHEET.replace("26", "7+8"))
    assert "7+8" in served.book["problem"] and "7+8" in mistakes(served.save(Mum=25, Ben=25))[""]
    assert served.file.read_text() == broken


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on another process")
def test_a_full_disk_leaves_the_book_whole(served):
    served.file.write_text(SHEET)
    server = psutil.Process(served.process.pid)
    usual = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (len(SHEET) + 5, usual[1]))
    try:
        assert "could not be saved" in mistakes(served.save(Mum=25, Ben=25))[""]
    finally:
        server.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert {file.name: file.read_text() for file in served.folder.iterdir()} == {"scores.csv": SHEET}
    assert served.save(Mum=25, Ben=25).status_code == 200


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_a_link_stays_a_link_and_a_private_file_private(served, tmp_path):
    (real := tmp_path / "real.csv").write_text(SHEET)
    real.chmod(0o600)
    served.file.symlink_to(real)
    served.save(Mum=25, Ben=25)
    assert served.file.is_symlink() and real.read_text().endswith("25,25\n") and real.stat().st_mode & 0o777 == 0o600


def test_a_workbook_is_never_rewritten_and_a_saved_game_outlives_a_kill(start, tmp_path):
    workbook = openpyxl.Workbook()
    for row in ("Mum", "Ben", "Ben head start"), (31, 22, 0), (26, 27, 9):
        workbook.active.append(row)
    workbook.save(path := tmp_path / "scores.xlsx")
    content, served = path.read_bytes(), start("scores.xlsx")
    before = served.book
    assert before["can_start"] and served.save(Mum=25, Ben=25).json()["cannot_extend"]

    after = served.change("start").json()["book"]
    assert (after["name"], after["problem"], scores(after)) == ("scores.csv", "", scores(before))
    served.save(Mum=25, Ben=24)
    served.process.kill()
    assert served.file.read_text("utf-8").endswith(f"3,{TODAY},25,24,,0\n") and path.read_bytes() == content
