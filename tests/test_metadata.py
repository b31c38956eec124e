from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest
from helpers import SKETCHES, mates

from facesketch import Metadata
from facesketch.errors import TableError
from facesketch.gallery.metadata import Row
from facesketch.inputs.images import Encoded

FILES = [Path("/x/01.jpg"), Path("/x/02.jpg")]
CLEAN = {
    FILES[0]: [Row("007", None, {"name": "Ray, Zoë", "sex": "F", "birth date": "1990-02-01"})],
    FILES[1]: [Row("8", None, {"birth date": "1985-11-23"})],
}


def match(text, **options):
    content = text if isinstance(text, bytes) else text.encode()
    return Metadata(Encoded("people.csv", content), **options).match(FILES)


@pytest.mark.parametrize(
    "text",
    [
        "file,person,name,sex,birth date\n"
        '01.jpg,007,"Ray, Zoë",F,1990-02-01\n02.jpg,8,,,1985-11-23',
        "\ufeffBookings, 2026;;\r\n;;\r\n FILE ;ID;Name;Gender;DOB\r\n"
        "01.JPG;007;Ray, Zoë;F;01.02.1990\r\n"
        ";;;;\r\n\r\n02;8;;;23.11.1985;;\r\n",
        "Birth_Date\tsex\tname\tPerson ID\tFile name\n"
        "2/1/1990 0:00\tF\tRay, Zoë\t007\tC:\\x\\01.jpg\n"
        "11/23/1985\t\t\t8\tx/02.jpg\n",
        "sep=;\nphoto;subject;name;sex;born\n"
        "01.jpg;007;Ray, Zoë;F;1 Feb 1990\n02.jpg;8;;;November 23, 1985",
    ],
)
def test_tables_as_they_are_really_saved(text):
    matched = match(text)
    assert (matched.claims, matched.unmatched, matched.refused) == (CLEAN, [], [])


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (
        ["Bookings"],
        [],
        ["File", "ID", "Name", "Sex", "Date of birth"],
        ["01.jpg", 7, "Ray, Zoë", "F", datetime(1990, 2, 1)],
        ["02.jpg", 8.0, None, None, date(1985, 11, 23)],
    ):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    book.save(tmp_path / "people.xlsx")
    assert Metadata(tmp_path / "people.xlsx").match(FILES).claims == CLEAN


def test_an_ambiguous_date_needs_an_answer():
    text = "file,dob\n01.jpg,01/02/1990"
    with pytest.raises(TableError, match=r"01/02/1990.*dates='dmy' or dates='mdy'"):
        match(text)
    assert match(text, dates="mdy").claims[FILES[0]] == [
        Row(None, None, {"birth date": "1990-01-02"})
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,name\n01.jpg,Иван Петров".encode("cp1251"), "UTF-8"),
        ("a,b\n1,2", "no header"),
        ("file,Sex,sex\n", "two columns"),
        ('file,name\n01.jpg,"Ray\n02.jpg,Lee\n', "never closed"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_unreadable_tables_name_the_cause(text, cause):
    with pytest.raises(TableError, match=cause):
        match(text)


def test_rows_and_files_that_do_not_match_are_listed():
    matched = match(
        "shot,who,dob\n01.jpg,A,3/4/55\n09.jpg,B,\n02.jpg,Ray,Zoë,",
        file_column="Shot",
        person_column="WHO",
    )
    assert matched.claims[FILES[0]] == [Row("A", None, {})]
    assert matched.unmatched == ["people.csv, row 3: no file matches '09.jpg'"]
    assert [line[:17] for line in matched.refused] == ["people.csv, row 2", "people.csv, row 4"]


def test_the_rows_of_one_photo_are_all_kept():
    claims = match("file,id,Booking #,charge\n01.jpg,A,B1,theft\n01.jpg,A,B1,fraud").claims
    assert claims[FILES[0]] == [Row("A", "B1", {"booking #": "B1", "charge": "theft | fraud"})]


@pytest.mark.parametrize("bad", ["31/02/1990", "13/13/1990", "25/12/2085", "2085", "0/0/1990"])
def test_an_impossible_date_fails_its_own_row_alone(bad):
    matched = match(f"file,dob\n01.jpg,02/01/1990\n02.jpg,{bad}\n03.jpg,11/23/1985")
    assert [rows[0].details for rows in matched.claims.values()] == [
        {"birth date": "1990-02-01"},
        {},
    ]
    (refused,) = matched.refused
    assert f"row 3: the birth date '{bad}'" in refused


def test_dates_in_both_orders_are_both_named():
    with pytest.raises(TableError, match="23/11/1985 has its day first but 11/24/1985"):
        match("file,dob\n01.jpg,02/01/1990\n02.jpg,23/11/1985\n03.jpg,11/24/1985")


@pytest.mark.parametrize(
    ("written", "file", "matches"),
    [
        ("C:\\export\\week1\\1.jpg", "/mnt/week1/1.jpg", True),
        ("C:\\export\\photos\\1.jpg", "/home/kim/photos/1.jpg", True),
        ("C:\\export\\photos\\1.jpg", "1.jpg", True),
        ("C:\\2019\\007\\1.jpg", "/mnt/2019/008/1.jpg", False),
        ("C:\\2019\\007\\1.jpg", "/mnt/2020/007/1.jpg", False),
        ("C:\\anna\\front\\1.jpg", "/mnt/bob/front/1.jpg", False),
        ("D:\\Export\\Mugshots\\1.jpg", "/mnt/week 14/1.jpg", True),
        ("D:\\2019\\Mugshots\\1.jpg", "/mnt/2020/1.jpg", False),
        ("C:\\anna\\1.jpg", "/mnt/bob/1.jpg", False),
    ],
)
def test_a_path_from_another_machine_needs_a_folder_in_common(written, file, matches):
    table = Metadata(Encoded("t.csv", f"file,id\n{written},A".encode()))
    assert bool(table.match([Path(file)]).claims) == matches


def test_two_rows_in_different_folders_do_not_share_one_upload():
    table = Metadata(Encoded("t.csv", b"file,id\n/2019/1.jpg,A\n/2020/1.jpg,B"))
    assert not table.match([Path("1.jpg")]).claims


def test_a_blank_never_filters_anybody_out(gallery, booking, tmp_path):
    year = date.today().year
    table = tmp_path / "people.csv"
    table.write_text(
        f"file,sex,dob\n01,F,{year - 30}\n02,M,{year - 30}\n03,F,{year - 60}\n04,,\n05,f,\n"
    )
    assert gallery.enroll(booking, metadata=table, dry_run=True).counts == {"enrolled": 6}
    assert len(gallery) == 0
    assert "06.jpg: in no row" in gallery.enroll(booking, metadata=table).notes[0]
    result = gallery.search(SKETCHES[1], where={"sex": "female", "age": (25, 35)})
    assert sorted(mates(result)) == ["01", "04", "05", "06"] and result.searched == 4
    gallery.update(str(booking / "02.jpg"), {"Gender": ""})
    assert mates(gallery.search(SKETCHES[1], where="sex=f"))[0] == "02"
