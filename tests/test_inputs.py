"""What users bring, through the library, the command line and the HTTP API alike."""

import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import (
    PHOTO_EYES,
    PHOTOS,
    SKETCHES,
    STORED,
    bytes_under,
    cover_page,
    difference,
    document,
    encoded,
    group_photo,
    hdr_heic,
    png_claiming,
    swapping_profile,
    transaction,
    with_text_for_resolution_unit,
)
from interfaces import CommandLine, Library, Refused, Web, api_client
from PIL import Image

import facesketch as fs
from facesketch import archive

PHOTO, SKETCH = Image.open(PHOTOS[2]), Image.open(SKETCHES[2])


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A gallery for each interface, whose IDs are starter numbers, and a shelf of styles."""
    folder = tmp_path_factory.mktemp("inputs")
    with fs.Gallery(folder / "library") as gallery:
        for photo in PHOTOS[:8]:
            gallery.enroll(photo, person=photo.stem)
    for name in ("command", "web"):
        shutil.copytree(folder / "library", folder / name)
    (folder / "styles").mkdir()
    return folder


@pytest.fixture(scope="module")
def api(home):
    with api_client(home / "web", "--styles", home / "styles") as client:
        yield client


@pytest.fixture(params=["library", "command", "web"])
def user(request, home, cli, caplog):
    gallery, styles = home / request.param, home / "styles"
    if request.param == "web":
        return Web(gallery, request.getfixturevalue("api"))
    if request.param == "command":
        return CommandLine(gallery, styles, cli)
    return Library(gallery, styles, caplog)


def put(name, source, kind="PNG", **options):
    """Write bytes, a file's copy or an image under the test's own folder."""
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(source, bytes | Path):
        path.write_bytes(source if isinstance(source, bytes) else source.read_bytes())
    else:
        source.save(path, kind, **options)
    return path


def people(user, find):
    with fs.Gallery(user.gallery) as gallery:
        return list(gallery.people(find))


def pixels(image, change, kind=np.uint8):
    return Image.fromarray(change(np.asarray(image)).astype(kind))


def stored_as(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return pixels(PHOTO, STORED[orientation]), "JPEG", {"exif": exif, "quality": 95}


def on_a_transparent_layer():
    layer = Image.new("RGBA", SKETCH.size, 0)
    layer.putalpha(pixels(SKETCH, lambda a: 255 - a))
    return layer


def white_is_zero():
    stored = pixels(SKETCH, lambda a: (255 - a) * 257.0, np.uint16)
    black_is_zero = bytes.fromhex("0601 0300 01000000 0100")
    return encoded(stored, "TIFF").replace(black_is_zero, black_is_zero[:-2] + bytes(2))


def fax():
    """At standard resolution, in black and white, behind a cover page."""
    pages = cover_page(), SKETCH.resize((1200, round(1500 * 98 / 204)))
    return document("TIFF", *(p.convert("1") for p in pages), dpi=(204, 98), compression="group4")


def on_a_page(image, size, angle=0):
    page = Image.new("RGB", size, image.getpixel((3, 3)))
    page.paste(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
    return page.rotate(angle, Image.Resampling.BICUBIC, fillcolor=image.getpixel((3, 3)))


PHOTO_FILES = {
    **{f"orientation {n}": lambda n=n: stored_as(n) for n in STORED},
    **{
        kind: lambda kind=kind: (PHOTO, kind, {}) for kind in ("AVIF", "WEBP", "TIFF", "BMP", "GIF")
    },
    "HEIC": lambda: (Path(__file__).parent / "fixtures/face.heic", None, {}),
    "HDR HEIC": lambda: (hdr_heic(PHOTO), None, {}),
    "JPEG 2000": lambda: (PHOTO, "JPEG2000", {}),
    "MPO": lambda: (document("MPO", PHOTO, PHOTO.rotate(180), quality=95), None, {}),
    "no end marker": lambda: (PHOTOS[2].read_bytes()[:-2], None, {}),
    "mistyped EXIF": lambda: (with_text_for_resolution_unit(PHOTO), None, {}),
    "transaction": lambda: (transaction((PHOTOS[2].read_bytes(), {})), None, {}),
    "CMYK": lambda: (PHOTO.convert("CMYK"), "JPEG", {"quality": 95}),
    "palette": lambda: (PHOTO.quantize(), "PNG", {}),
    "profile": lambda: (
        pixels(PHOTO, lambda a: a[..., ::-1]),
        "PNG",
        {"icc_profile": swapping_profile()},
    ),
    "tilted": lambda: (on_a_page(PHOTO, (800, 800), 30), "PNG", {}),
    "50 megapixels": lambda: (PHOTO.resize((6400, 8000), Image.Resampling.BILINEAR), "JPEG", {}),
}
SKETCH_FILES = {
    "PGM": lambda: (SKETCH, "PPM"),
    "16-bit": lambda: (pixels(SKETCH, lambda a: a * 257.0, np.uint16), "TIFF"),
    "12 bits in 16": lambda: (pixels(SKETCH, lambda a: a * 16.0, np.uint16), "PNG"),
    "white is zero": lambda: (white_is_zero(), None),
    "fax": lambda: (fax(), None),
    "second page of a PDF": lambda: (document("PDF", cover_page(), SKETCH, resolution=150), None),
    "1-bit": lambda: (SKETCH.convert("1"), "TIFF"),
    "transparent": lambda: (on_a_transparent_layer(), "PNG"),
    "yellowed": lambda: (pixels(SKETCH, lambda a: a[..., None] * [0.95, 0.87, 0.62]), "JPEG"),
    "grey paper": lambda: (pixels(SKETCH, lambda a: a * 0.7), "JPEG"),
    "faint": lambda: (pixels(SKETCH, lambda a: 190 + a * 0.25), "PNG"),
    "sideways": lambda: (SKETCH.rotate(90, expand=True), "PNG"),
    "upside down": lambda: (SKETCH.rotate(180), "PNG"),
}


@cache
def clean(to):
    return getattr(fs.Style.builtin(), to)(PHOTO if to == "sketch" else SKETCH)


@pytest.mark.parametrize("name", PHOTO_FILES)
def test_a_photo_as_it_was_saved_draws_like_a_clean_one(user, name):
    source, kind, options = PHOTO_FILES[name]()
    drawn = user.draw("sketch", put("Zoë 的 photo.JPG", source, kind, **options))
    # Aligned and reduced, since the least change to a photo moves the single strokes.
    heads = (
        Image.fromarray(fs.align(one).as_sketch()).reduce(2) for one in (drawn, clean("sketch"))
    )
    assert difference(*heads) < 6


@pytest.mark.parametrize("name", SKETCH_FILES)
def test_a_sketch_as_it_was_scanned_works_like_a_clean_one(user, name):
    file = put("scan 1.JPG", *SKETCH_FILES[name]())
    assert user.search(file) == "03"
    assert difference(user.draw("photo", file), clean("photo")) < 6


@pytest.mark.parametrize("view", ["filling the frame", "50 pixels wide"])
def test_a_very_near_or_far_face_is_recognised(user, view):
    near, far = PHOTO.crop((95, 195, 305, 430)), on_a_page(PHOTO.resize((90, 112)), (640, 480))
    assert user.search(put("face.png", near if view == "filling the frame" else far)) == "03"


def test_a_grey_photo_is_matched_in_grey(user):
    drawn = user.draw("sketch", put("grey.png", PHOTO.convert("L")), method="mwf", size=200)
    assert (
        difference(drawn, fs.Style.builtin().sketch(PHOTO, method="mwf", grey=True, size=200)) < 1
    )


def test_a_folder_of_every_kind_of_file_is_enrolled_and_accounted_for(user):
    def photo(number):
        return Image.open(PHOTOS[number - 1])

    put("export/kind 21.jp2", photo(21), "JPEG2000")
    put("export/kind 22.HIF", hdr_heic(photo(22)))
    put("export/kind 23.pdf", document("PDF", cover_page(), photo(23)))
    put("export/kind 24 é.jpe", PHOTOS[23].read_bytes()[:-2])
    put("export/kind 25", with_text_for_resolution_unit(photo(25)))
    put("export/two.tif", document("TIFF", photo(26), photo(27)))
    tattoo, person = (encoded(cover_page(), "JPEG"), {3: "TATTOO"}), {15: "WV28", 18: "RAY,JO"}
    put("export/a.eft", transaction((PHOTOS[27].read_bytes(), {}), tattoo, person=person))
    put("export/cut.an2", transaction((PHOTOS[28].read_bytes(), {}))[:-99])
    put("export/notes.txt", b"words"), put("export/raw.dng", b"II*\0")
    rows = "Mugshot\t\r\nFile\tID\r\nkind 24 é.jpe\tMuñoz\r\n"
    user.enroll(Path("export").absolute(), put("ids.txt", rows.encode("utf-16")))
    assert "two.tif: it has 2 faces" in user.told and "cut.an2: damaged" in user.told
    assert [line.split(": ")[-2][-7:] for line in user.passed_over] == ["tes.txt", "raw.dng"]
    assert [one.details["name"] for one in people(user, "WV28")] == ["RAY,JO"]
    for number, name in (
        (21, ".jp2"),
        (22, ".HIF"),
        (23, ".pdf"),
        (24, "Muñoz"),
        (25, "kind 25"),
        (28, "WV28"),
    ):
        assert user.search(SKETCHES[number - 1]).endswith(name)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_an_untidy_folder_with_excels_table(user, kind):
    first, ids = (10, ["007", "0070"]) if kind == "csv" else (12, ["008", "0080"])
    put("Büro 档案/2019 a/Zoë.JPG", PHOTOS[first])
    put("Büro 档案/2020/Zoë.JPG", PHOTOS[first + 1])
    for litter in (".DS_Store", "2020/._Zoë.JPG", "2020/Thumbs.db"):
        put(f"Büro 档案/{litter}", b"litter")
    rows = [["Bookings", "", ""], ["", "", ""], ["FILE", "Id", "Note"], ["", "", ""]]
    rows += [["2019 a\\zoë.jpg", ids[0], kind], ["2020/Zoë.JPG", ids[1], kind]]
    table = Path(f"people.{kind}")
    if kind == "csv":
        table.write_text("\r\n".join(map(";".join, rows)), "utf-8-sig")
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(table)
    user.enroll(Path("Büro 档案").absolute(), table)
    assert [one.id for one in people(user, kind) if one.details == {"note": kind}] == ids
    assert not any(word in user.told for word in ("DS_Store", "._Zoë", "Thumbs", "row"))
    assert [user.search(SKETCHES[first + n]) for n in (0, 1)] == ids


def test_pairs_go_by_name_and_the_rest_are_listed(user):
    for n, (photo, sketch) in enumerate(
        [("f-005-01.jpg", "F2-005-01-sz1.jpg"), ("Zoë.jpg", "ZOË.JPG"), ("two.jpg", "two.jpg")]
    ):
        put(f"p/{photo}", PHOTOS[n]), put(f"s/{sketch}", SKETCHES[n])
    put("p/two.png", PHOTOS[3]), put("p/alone.jpg", PHOTOS[4]), put("p/Thumbs.db", b"litter")
    assert sorted(user.train(Path("p").absolute(), Path("s").absolute())) == ["Zoë", "f-005-01"]
    assert "alone.jpg: no sketch" in user.told and "would share one pair" in user.told
    table = put("pairs.csv", b"\xef\xbb\xbfPhoto;SKETCH\r\n\r\ntwo.jpg;two.jpg\r\n")
    assert user.train(Path("p").absolute(), Path("s").absolute(), table) == ["two"]


def test_no_face_says_how_to_give_the_eyes(user):
    file = put("wall.png", Image.new("RGB", (400, 500), "grey"))
    for call in (lambda: user.draw("sketch", file), lambda: user.search(file)):
        with pytest.raises(
            Refused, match=r"wall\.png: no face.*(X1,Y1,X2,Y2|place the eyes by hand)"
        ):
            call()
    assert user.draw("sketch", file, eyes=",".join(map(str, PHOTO_EYES.ravel()))).size == (
        800,
        1000,
    )


def test_several_faces(user):
    file = put("crowd/group.png", group_photo())
    largest = user.draw("sketch", file)
    assert "took the largest" in user.told
    assert difference(user.draw("sketch", file, face=2), largest) > 10 and "took" not in user.told
    assert user.draw("sketch", file, face="all").size == (800, 500)
    with pytest.raises(Refused, match=r"group\.png: it has 2 faces"):
        user.search(file)
    assert [user.search(file, face=face) for face in (1, 2)] == ["03", "04"]
    put("crowd/one.jpg", PHOTOS[15])
    user.enroll(file.parent)
    assert "group.png: it has 2 faces" in user.told and not people(user, "group")
    with pytest.raises(Refused, match="face must be"):
        user.draw("sketch", file, face=0)


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_faces_on_several_pages_are_several_faces(user, kind):
    smaller = Image.open(SKETCHES[3]).resize((320, 400))
    file = put(f"pages {kind}/two.{kind}", document(kind, cover_page(), smaller, SKETCH))
    assert difference(user.draw("photo", file), clean("photo")) < 6
    assert "took the largest" in user.told
    assert user.draw("photo", file, face="all").size == (2 * SKETCH.width, SKETCH.height)
    with pytest.raises(Refused, match=r"it has 2 faces \(1 on page 3 .*2 on page 2 "):
        user.search(file)
    assert user.search(file, face=2) == "04"
    eyes = ",".join(map(str, fs.align(SKETCH).eyes.ravel()))
    with pytest.raises(
        Refused, match=r"3 pages; (give the eye positions and their|choose the) page"
    ):
        user.draw("photo", file, eyes=eyes)
    assert difference(user.draw("photo", file, eyes=f"{eyes},3"), clean("photo")) < 2


@pytest.mark.filterwarnings("ignore:Image size")
def test_bad_files_are_named_with_their_cause_and_stop_no_batch(user):
    causes = {
        put("mixed/empty.jpg", b""): "empty",
        put("mixed/cut.jpg", PHOTOS[0].read_bytes()[:9000]): "truncated",
        put("mixed/照片.jpg", b"just some words"): "not an image",
        put("mixed/vast.png", png_claiming(15_000, 14_000)): "over 200 megapixels",
        put("mixed/ribbon.png", png_claiming(40_000, 4)): "a side over 32,000",
        put("mixed/book.pdf", document("PDF", *[Image.new("L", (8, 8))] * 101)): "over 100 pages",
    }
    for file, cause in causes.items():
        for call in (user.search, lambda one: user.draw("sketch", one)):
            with pytest.raises(Refused, match=f"{file.name}: .*{cause}"):
                call(file)
    user.enroll(put("mixed/sound.jpg", PHOTOS[16]).parent)
    assert len(people(user, "sound.jpg")) == 1
    for file, cause in causes.items():
        assert any(file.name in line and cause in line for line in user.told.splitlines())


def test_one_photo_under_two_people_is_kept_and_reported(user):
    put("twins/a.jpg", PHOTOS[17]), put("twins/b.jpg", PHOTOS[17])
    user.enroll(Path("twins").absolute(), put("t.csv", b"file,id\na,twin A\nb,twin B\n"))
    assert "one photo under two people" in user.told and len(people(user, "twin ")) == 2


def test_a_damaged_or_newer_style_is_refused_and_left_alone(user, home, style_file, monkeypatch):
    put(home / "styles/damaged.style", style_file.read_bytes()[:-9])
    with monkeypatch.context() as patched:
        patched.setitem(archive.VERSIONS, "style", archive.VERSIONS["style"] + 1)
        put(home / "styles/newer.style", archive.pack("style", {}, {}))
    before = bytes_under(home / "styles")
    for name in ("damaged", "newer"):
        with pytest.raises(Refused, match=rf"{name}\.style: .*{name}"):
            user.draw("sketch", PHOTOS[0], style=name)
    assert bytes_under(home / "styles") == before


@pytest.mark.parametrize("cause", ["damaged", "newer"])
def test_a_damaged_or_newer_gallery_is_refused_and_left_alone(cli, home, cause):
    file = shutil.copytree(home / "library", Path("g")) / "gallery.sqlite"
    if cause == "damaged":
        file.write_bytes(bytes(100) + file.read_bytes()[100:])
    else:
        with closing(sqlite3.connect(file)) as db:
            db.execute("PRAGMA user_version = 99")
    before = bytes_under(Path("g"))
    with pytest.raises(fs.FacesketchError, match=cause):
        fs.Gallery("g")
    for arguments in (("enroll", "g", PHOTOS[0]), ("serve", "g", "--port", 0)):
        ran = cli(*arguments)
        assert ran.status == 1 and cause in ran.err
    assert bytes_under(Path("g")) == before


def test_outputs_carry_no_metadata_but_the_synthetic_mark(user):
    exif = Image.Exif()
    exif[0x013B], exif[0x8825] = "Ann Author", {1: "N", 2: (51.0, 30.0, 0.0)}
    sketch, photo = (
        user.draw(to, put("in.jpg", source, "JPEG", exif=exif, comment="Ann"))
        for to, source in (("sketch", PHOTO), ("photo", SKETCH))
    )
    assert not sketch.getexif() and not sketch.info
    assert [text[:9] for text in photo.getexif().values()] == ["Synthetic"]
