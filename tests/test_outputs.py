"""An output replaces only what the same input made before, and no input ends a batch."""

import os
import shutil
import struct
import sys
from pathlib import Path

import pytest
from helpers import PHOTOS, SKETCHES, bytes_under, difference
from PIL import Image

import facesketch as fs
from facesketch.errors import OutputError, UnexpectedError
from facesketch.execution.executor import Threads
from facesketch.inputs.images import Encoded, encode_image, read_image
from facesketch.outputs import made_from, origin_of, write_output


def put(name, source):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, name)


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in bytes_under(Path(folder)))


@pytest.fixture
def sketch(cli):
    return lambda *arguments: cli("sketch", *arguments, "--aligned", "--method", "eigen")


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".csv"])
def test_only_an_unedited_output_of_the_same_origin_is_replaced(tmp_path, suffix):
    path, mine, other = tmp_path / f"out{suffix}", origin_of("mine"), origin_of("other")
    content = b"a,b" if suffix == ".csv" else encode_image(read_image(PHOTOS[0]), suffix)
    path.touch()
    for _ in range(2):
        write_output(path, content, mine)
    assert made_from(path) == {mine}
    assert suffix == ".csv" or difference(read_image(path), read_image(content)) == 0
    with pytest.raises(OutputError, match="overwrite=True"):
        write_output(path, content, other)
    edited = bytearray(path.read_bytes())
    edited[len(edited) // 2] ^= 1
    path.write_bytes(edited)
    with pytest.raises(OutputError):
        write_output(path, content, mine)
    assert path.read_bytes() == edited
    write_output(path, content, other, overwrite=True)
    assert other in made_from(path)


def test_an_artists_own_sketch_is_kept(sketch):
    put("photos/01.jpg", PHOTOS[0])
    put("sketches/01.png", SKETCHES[0])
    for _ in range(2):
        ran = sketch("photos", "-o", "sketches")
        assert ran.status == 0 and "01-2.png" in ran.err
        assert names("sketches") == ["01-2.png", "01.png"]
    ran = sketch("photos/01.jpg", "-o", "sketches/01.png")
    assert ran.status == 1 and "--overwrite" in ran.err
    assert Path("sketches/01.png").read_bytes() == SKETCHES[0].read_bytes()
    assert sketch("photos", "-o", "sketches", "--overwrite").status == 0
    assert made_from(Path("sketches/01.png"))


def test_two_days_files_of_one_name_each_keep_their_output(sketch):
    seen = []
    for photo in (0, 1, 0, 1):
        put("card/IMG_1.jpg", PHOTOS[photo])
        assert sketch("card", "-o", "out").status == 0
        seen.append(bytes_under(Path("out")))
    assert names("out") == ["IMG_1-2.png", "IMG_1.png"]
    assert seen[0].items() < seen[1].items() and seen[1] == seen[2] == seen[3]


def test_the_same_input_is_drawn_again_with_new_settings(sketch):
    for width in (200, 100):
        assert sketch(PHOTOS[0], "-o", "me.jpg", "--size", width).status == 0
        assert Image.open("me.jpg").width == width


@pytest.mark.parametrize("name", ["made.jpg", "made.webp"])
def test_a_sealed_photo_is_still_marked_as_synthetic(cli, name):
    for _ in range(2):
        assert cli("photo", SKETCHES[0], "-o", name, "--aligned", "--method", "eigen").status == 0
    assert [text[:9] for text in Image.open(name).getexif().values()] == ["Synthetic"]


def test_subfolders_are_mirrored_and_outputs_are_not_drawn_again(sketch):
    put("in/007/front.jpg", PHOTOS[0])
    put("in/008/front.jpg", PHOTOS[1])
    put("in/notes.txt", __file__)
    assert "Passed over 1 file" in sketch("in", "-o", "in/out").err
    ran = sketch("in", "-o", "in/out", "--list-passed-over")
    assert names("in/out") == ["007/front.png", "008/front.png"]
    assert "notes.txt: passed over" in ran.err and "2 as an output of an earlier run" in ran.err


def test_skip_existing_goes_by_the_input_and_not_by_the_name(sketch):
    for number, person in enumerate("abc"):
        put(f"{person}/front.jpg", PHOTOS[number])
    sketch("a", "c", "-o", "out")
    before = bytes_under(Path("out"))
    ran = sketch("a", "b", "c", "-o", "out", "--skip-existing")
    assert "Wrote 1 " in ran.err and "Skipped 2 " in ran.err
    assert before.items() < bytes_under(Path("out")).items()
    sketch("b/front.jpg", "-o", "b.png")
    assert Path("b.png").read_bytes() == Path("out/front-3.png").read_bytes()


def test_an_output_that_cannot_be_written_ends_no_batch(sketch):
    put("in/a/1.jpg", PHOTOS[0])
    put("in/b/2.jpg", PHOTOS[1])
    put("out/a", __file__)
    ran = sketch("in", "-o", "out")
    assert ran.status == 1 and "1.jpg: cannot write" in ran.err and Path("out/b/2.png").exists()


def test_a_style_is_replaced_only_from_its_own_folders(cli):
    for artist, number in (("ann", 0), ("bob", 1)):
        put(f"{artist}/p/1.jpg", PHOTOS[number])
        put(f"{artist}/s/1.jpg", SKETCHES[number])
    options = "-o", "x.style", "--aligned", "--classifier", "none"
    ran = [cli("train", f"{one}/p", f"{one}/s", *options).status for one in ("ann", "ann", "bob")]
    assert ran == [0, 0, 1]


def test_an_unforeseen_error_fails_one_input_alone():
    def work(file):
        return struct.unpack("B", file.content)[0]

    files = [Encoded("a", b"\1"), Encoded("b.jpg", b""), Encoded("c", b"\3")]
    first, failed, last = (result for _, result in Threads().attempt(work, files, ""))
    assert (first, last) == (1, 3)
    assert isinstance(failed, UnexpectedError) and str(failed).startswith("b.jpg: ")


def test_the_command_line_shows_no_traceback(cli, monkeypatch):
    monkeypatch.delenv("FACESKETCH_TRACEBACK")
    monkeypatch.setattr(fs.Style, "builtin", lambda: 1 / 0)
    ran = cli("sketch", PHOTOS[0])
    assert ran.status == 1 and "an unexpected ZeroDivisionError" in ran.err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_names_and_arguments_that_are_not_utf8(cli, sketch):
    odd = os.fsdecode("Muñoz".encode("cp1252"))
    put(f"{odd}/{odd}.jpg", PHOTOS[0])
    assert sketch(odd, "-o", f"{odd} out").status == 0 and names(f"{odd} out") == [f"{odd}.png"]
    assert cli("enroll", f"{odd} gallery", odd).status == 0
    assert cli("enroll", f"{odd} gallery", PHOTOS[1], "--person", odd).status == 0
    assert cli("list", f"{odd} gallery").out.count(r"Mu\udcf1oz") == 3
