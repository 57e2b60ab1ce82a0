import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.authoring.shots import cells
from mocara.authoring.shots.table import MAX_SHOTS, ShotListError, read_shot_list
from mocara.runtime.errors import InputError

CLEAN = "name,prompt,seconds,seed,loop,in_place\n"
CLEAN += 'walk,"A person walks, tired",2.5,1234,true,\nWinken ü,A person waves,,,,yes\n'
SAVED = {
    "German Excel": "\ufeffName;Prompt;Seconds;Seed;Loop;In Place\r\n"
    "walk;A person walks, tired;2,5;1.234;WAHR;FALSCH\r\n"
    "Winken ü;A person waves;;;;WAHR\r\n;;;;;\r\n",
    "tabs and a title": "Shots, act 1; final\n\nNAME\tPROMPT\tSeconds (s)\tSEED\tLOOP\tin-place\n"
    "walk\tA person walks, tired\t2.50 s\t1 234\t1\t0\n\n\t\t\nWinken u\u0308\tA person waves\t\t\t\tx",
    "moved and padded": "sep=,\r,in_place , prompt, name, loop, seed, seconds,\r"
    ', no, "A person\nwalks, tired" , walk , Yes, 1234.0, 2.5,\r'
    ", y, A person waves, Winken ü\r",
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (path := tmp_path / "shots.csv").write_bytes(text.encode(encoding))
        return read_shot_list(path)

    return read


def faults(read, text):
    with pytest.raises(ShotListError) as caught:
        read(text)
    assert "\n" not in str(caught.value)
    return caught.value.faults


def test_cells_become_requests_and_a_missing_seed_comes_from_the_name(read):
    walk, wave = read(CLEAN).shots
    assert (walk.row, walk.name, wave.row, wave.name) == (2, "walk", 3, "Winken ü")
    given = {"prompt": "A person walks, tired", "duration": 2.5, "seed": 1234, "loop": True}
    assert walk.request.model_dump(exclude_defaults=True) == given
    assert wave.request.in_place and wave.request.seed == read(CLEAN).shots[1].request.seed is not None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("form", SAVED)
def test_a_list_as_a_spreadsheet_saves_it_reads_as_a_clean_one(read, form, encoding):
    listed = read(SAVED[form], encoding)
    assert [(shot.name, shot.request) for shot in listed.shots] == [(s.name, s.request) for s in read(CLEAN).shots]
    assert listed.warnings == []


def test_every_fault_is_told_at_once_with_the_spreadsheets_row_number(read):
    rows = [
        *("My shots", "", "name,prompt,seconds,seed,loop", 'ok,"Two\nlines",1', "a/b,Walks", "nul.v2,Walks", ",Walks"),
        *(
            "slow,Walks,soon,-1,maybe",
            "OK,Walks",
            "mute,",
            "commas,A person walks, then runs,2,,no",
            "dots,?!,0.3,,yes",
        ),
        "SLOW,Walks",
    ]
    found = faults(read, "\n".join(rows))
    expected = [
        *("Row 5: name 'a/b' has '/'", "Row 6: name 'nul.v2' is a device", "Row 7: it needs a name"),
        *("Row 8: seconds 'soon'", "Row 8: seed '-1'", "Row 8: loop 'maybe'"),
        *("Row 9: name 'OK' is also that of row 4, as Windows ignores case", "Row 10: it needs a prompt"),
        *("Row 11: it has more cells", "Row 12: duration: a loop lasts", "Row 13: name 'SLOW' is also that of row 8"),
    ]
    assert [fault[: len(start)] for fault, start in zip(found, expected, strict=True)] == expected


@pytest.mark.parametrize(
    "name", ["../up", "C:x", "a\\b", "end.", ".hidden", "COM1", "a*", "tab\there", "x" * 81, "舞" * 70]
)
def test_a_name_that_windows_cannot_hold_is_refused(read, name):
    assert faults(read, f"name,prompt\n{name},Walks")[0].startswith("Row 2: name ")


@pytest.mark.parametrize("cell", ["7.000", "1,23E+09", "1.5", "2147483648", "1,23,4"])
def test_a_seed_that_is_ambiguous_or_has_lost_digits_is_refused(cell):
    with pytest.raises(ValueError, match="digits"):
        cells.seed(cell)


def test_an_unclosed_quote_does_not_swallow_the_rows_after_it(read):
    assert faults(read, 'name,prompt\na,Walks\nb,"Runs\nc,Jumps\n')[0].startswith("Row 3: a quote")


def test_other_columns_are_named_and_a_misspelt_one_is_refused(read):
    assert "'Notes', 'Take'" in read("name,prompt,Notes,Take\na,Walks,for Jo,2").warnings[0]
    assert faults(read, "name,prompt,second\na,Walks,2") == ["Row 1: if 'second' means seconds, spell it so."]
    assert faults(read, "name,prompt,Name\na,Walks,b") == ["Row 1: there are two columns name. Keep one."]


@pytest.mark.parametrize(
    ("text", "encoding", "words"),
    [
        ("", "utf-8", "headings name and prompt"),
        ("name,prompt\n,\n", "utf-8", "no shots"),
        ("name,prompt\na,Walks\ncafé,Sits", "cp1252", "line 3 on. Save it as CSV UTF-8"),
        ("PK\3\4", "utf-8", "workbook"),
        ("name,prompt\na," + "x" * 200_000, "utf-8", "Row 2"),
        ("name,prompt\n" + "a,\n" * (MAX_SHOTS + 1), "utf-8", "more than 10,000"),
    ],
    ids=["empty", "no rows", "not Unicode", "xlsx", "huge cell", "too many"],
)
def test_a_file_that_is_no_shot_list_gets_one_line(read, text, encoding, words):
    with pytest.raises(InputError, match=words):
        read(text, encoding)


@given(
    st.text(" ,;\t|\"'\n=<舞ab", max_size=20),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_any_prompt_survives_any_separator(tmp_path_factory, text, separator, quoting):
    csv.writer(file := io.StringIO(), delimiter=separator, quoting=quoting).writerows(
        [["prompt", "name"], [f"Walks {text}", "a"]]
    )
    (path := tmp_path_factory.mktemp("list") / "shots.csv").write_bytes(file.getvalue().encode())
    assert read_shot_list(path).shots[0].request.prompt == " ".join(f"Walks {text}".split())
