"""Damaged files through each loader: the answer is the content or our own error, never a crash."""

import csv
import io
import re
import zipfile
from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import PHOTOS, SKETCHES, document, transaction, workbook, xlsx
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import facesketch as fs
from facesketch import archive
from facesketch.errors import ImageError, TableError
from facesketch.gallery.filters import Verdict, parse_filters
from facesketch.inputs.images import Encoded, open_pages, read_image
from facesketch.inputs.tables import read_table
from facesketch.inputs.transactions import read_transaction


def damaged(content, count, alphabet=bytes(range(256))):
    """The sound `content`, and then copies with a few bytes changed, added or dropped."""
    yield content
    rng = np.random.default_rng(len(content))
    for _ in range(count):
        changed = bytearray(content)
        for _ in range(rng.integers(1, 5)):
            at = rng.integers(min(len(changed), rng.choice([200, 10**9])) + 1)
            new, old = rng.choice([(1, 1), (1, 1), (4, 4), (3, 0), (0, 3), (0, len(content) // 8)])
            changed[at : at + old] = bytes(rng.choice(list(alphabet), new).tolist())
        yield bytes(changed)


def check_each(check, contents, refusal=fs.FacesketchError, least=1):
    """Any content may be refused, but a loader that refuses them all has not been tested."""
    passed = 0
    for content in contents:
        with suppress(refusal):
            check(content)
            passed += 1
    assert passed >= least


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "kind", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "PPM", "AVIF", "HEIC", "JPEG2000"]
)
def test_images(kind):
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    if kind == "HEIC":
        buffer.write((Path(__file__).parent / "fixtures/face.heic").read_bytes())
    else:
        Image.open(PHOTOS[0]).reduce(16).save(buffer, kind, exif=exif)

    def check(content):
        assert read_image(Encoded("x", content)).dtype == np.uint8

    check_each(check, damaged(buffer.getvalue(), 200))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_pages(kind):
    pages = [Image.open(photo).reduce(16) for photo in PHOTOS[:2]]

    def check(content):
        with open_pages(content) as opened:
            assert {opened.read(n + 1).dtype.name for n in range(len(opened))} == {"uint8"}

    check_each(check, damaged(document(kind, *pages, dpi=(204, 98)), 150), ImageError)


def test_transactions():
    person = {15: "WV1", 18: "RAY,JO", 22: "19900201", 27: "506", 47: [["20200102", "THEFT"]]}
    bare = bytes(range(12)), {6: "2", 7: "2", 11: "NONE", 20: "A", 21: "10"}
    sound = transaction(bare, (b"ink", {3: "TATTOO"}), person=person)

    def check(content):
        booking = read_transaction(Encoded("x", content))
        assert len(booking.photos + booking.attachments) <= 2 and all(booking.details.values())

    check_each(check, damaged(sound, 5000, b"\x1c\x1d\x1e\x1f0129.:-N\0\xe9"), ImageError, 100)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    notes=st.lists(st.text("ab é\"',;\t|\n", max_size=8), min_size=1, max_size=4),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_table_that_is_written_properly_is_read_back(notes, delimiter, encoding):
    rows = [{"file": f"{n}.jpg", "note": note, "sex": "F"} for n, note in enumerate(notes)]
    writer = csv.DictWriter(text := io.StringIO(), rows[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    read = read_table(Encoded("t", text.getvalue().encode(encoding)), ["file"]).rows.values()
    assert list(read) == [{k: v.strip() for k, v in row.items() if v.strip()} for row in rows]


@pytest.mark.filterwarnings("ignore")
def test_a_workbooks_cells():
    book = workbook([["file", "id", "note"], ["1.jpg", 7, "a"], ["2.jpg", None, "b"]])
    book.active.merge_cells("B2:B3")
    sheet = zipfile.ZipFile(io.BytesIO(xlsx(book))).read("xl/worksheets/sheet1.xml")
    cells = sheet[sheet.index(b"<sheetData>") : sheet.index(b"<pageMargins")]

    def check(changed):
        table = read_table(Encoded("t", xlsx(book, cells, changed)), ["file"])
        assert all(row.keys() <= set(table.columns) for row in table.rows.values())

    check_each(check, damaged(cells, 150, b'ABZ0129:"fv<>'), TableError)


@pytest.mark.filterwarnings("ignore")
def test_tables():
    text = b'file;id;dob;name\r\n1.jpg;007;31.12.1990;"a;b"\r\n2.jpg;8;3 May 1971;c\r\n'
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["file", "id"])
    book.active.append(["1.jpg", "007"])
    book.save(buffer)
    files = [Path("1.jpg"), Path("2.jpg")]

    def claimed(content):
        return fs.Metadata(Encoded("t", content)).match(files).claims.keys()

    # A file gets a row only if the table names it.
    def check_text(content):
        assert all(file.stem.encode() in content for file in claimed(content))

    def check_workbook(content):
        assert claimed(content) == {files[0]}

    check_each(check_text, damaged(text, 2000, b'";,.\r\n\0/ 019a\xff'))
    check_each(check_workbook, damaged(buffer.getvalue(), 300))


def test_archives_are_whole_or_refused():
    numbers = np.arange(9.0)
    sound = archive.pack("style", {"names": ["a"]}, {"x": numbers})

    def check(content):
        info, arrays = archive.unpack(content, "f", "style")
        assert info["names"] == ["a"] and arrays["x"].tolist() == numbers.tolist()

    check_each(check, damaged(sound, 3000, b'019"{}[],:FIU8x \0\xff'))


def test_filters():
    ages, today, ranges = range(1, 100, 7), date(2020, 7, 1), set()
    born = [f"{today.year - age}-06-15" for age in ages]

    def check(content):
        (one,) = parse_filters(content.decode())
        (column,) = one.columns_among(["birth date"])
        unreadable, *verdicts = one.judge(column, ["soon", *born], today)
        assert unreadable != Verdict.DIFFERS
        if plain := re.fullmatch(rb"age=(\d\d?)\.\.(\d\d?)", content):
            low, high = map(int, plain.groups())
            assert [v == Verdict.PASSES for v in verdicts] == [low <= age <= high for age in ages]
            ranges.add((low, high))

    check_each(check, damaged(b"age=25..35", 2000, b"<>=!.-|019 a,"))
    assert len(ranges) > 5


def test_galleries(gallery, tmp_path):
    gallery.enroll(PHOTOS[:3], aligned=True)
    gallery.close()
    sound, rng = (gallery.folder / "gallery.sqlite").read_bytes(), np.random.default_rng(0)

    def check(attempt):
        content, at = bytearray(sound), rng.integers(30) * 4096 + rng.choice([0, 4000])
        content[at : at + 64] = rng.bytes(64)
        (tmp_path / str(attempt)).mkdir()
        (tmp_path / f"{attempt}/gallery.sqlite").write_bytes(content)
        with fs.Gallery(tmp_path / str(attempt)) as opened:
            assert len(opened.search(SKETCHES[0], aligned=True)) == 3 or opened.check()

    check_each(check, range(40))
