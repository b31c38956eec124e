import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import PHOTO_EYES, PHOTOS, SKETCHES, bytes_under, difference, group_photo
from PIL import Image

import facesketch as fs


def test_help_loads_nothing_heavy():
    code = (
        "import sys, facesketch.cli\ntry: facesketch.cli.main(['sketch', '--help'])\n"
        "finally: print(sorted({'numba', 'cv2', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("[]\n")


def test_json_does_not_wait_for_rich(gallery):
    code = (
        "import sys, facesketch.cli\ntry: facesketch.cli.main(sys.argv[1:])\n"
        "finally: print(sorted({'rich', 'numba', 'scipy', 'onnxruntime'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, "cases", gallery.folder, "--json"]
    assert subprocess.check_output(command, text=True) == "[]\n"


def test_demo(cli):
    ran = cli("demo", "-o", "shown")
    assert ran.status == 0 and "3 of 3" in ran.err
    assert Image.open("shown/demo.png").width > 1000


def test_from_training_to_search(cli, pairs):
    assert (
        cli(
            "train", *pairs, "-o", "mine.style", "--classifier", "bayes", "--strategy", "sketch"
        ).status
        == 0
    )
    assert Image.open("mine.style.preview.png").width > 800
    assert (
        cli(
            "sketch", PHOTOS[20], "-o", "one.png", "--style", "mine.style", "--method", "mwf"
        ).status
        == 0
    )
    assert (
        difference(
            Image.open("one.png"), fs.Style.load("mine.style").sketch(PHOTOS[20], method="mwf")
        )
        == 0
    )
    assert cli("photo", *SKETCHES[20:22], "-o", "made", "--style", "mine.style").status == 0
    assert "Synthetic" in Image.open("made/22.png").getexif()[0x010E]
    assert cli("enroll", "g", *PHOTOS[18:24], "--style", "mine.style").status == 0
    Path("mine.style").unlink()
    (found,) = cli("search", "g", SKETCHES[20], "--top", 3, "--json").json
    assert found["input"] == str(SKETCHES[20]) and "bayes" in found["matcher"]
    assert [one["rank"] for one in found["candidates"]] == [1, 2, 3]
    assert found["candidates"][0]["source"] == found["candidates"][0]["id"] == str(PHOTOS[20])


def test_training_lists_what_is_wrong(cli, pairs):
    photos, sketches = (Path(shutil.copytree(folder, folder.name)) for folder in pairs)
    (sketches / "01.jpg").unlink()
    (photos / "02.jpg").write_text("no image")
    Image.fromarray(np.roll(np.asarray(Image.open(photos / "03.jpg")), 24, axis=0)).save(
        photos / "03.jpg"
    )
    ran = cli("train", photos, sketches, "-o", "s.style", "--aligned", "--classifier", "none")
    assert ran.status == 1 and len(fs.Style.load("s.style")) == 10
    for line in ("01.jpg: no sketch", "02.jpg: not an image", "03.jpg: the eyes are off"):
        assert line in ran.err
    assert ran.err.count("eyes are off") == 1


def test_the_papers_settings_reach_the_method(cli):
    flags = "--method mrf --layers 8:4:3,16:8:2 --candidates 4 "
    flags += "--estimate mmse --sigma-e 0.3 --iterations 2"
    assert cli("sketch", PHOTOS[0], "-o", "x.png", "--aligned", *flags.split()).status == 0
    method = fs.MRF((fs.Layer(8, 4, 3), fs.Layer(16, 8, 2)), 4, 0.3, estimate="mmse", iterations=2)
    assert (
        difference(
            Image.open("x.png"), fs.Style.builtin().sketch(PHOTOS[0], method=method, aligned=True)
        )
        == 0
    )


def test_a_batch_goes_on_past_bad_files(cli, booking):
    (booking / "cut.jpg").write_bytes(PHOTOS[0].read_bytes()[:3000])
    Image.new("RGB", (99, 99)).save(booking / "blank.png")
    group_photo().save(booking / "Zoë 和 group.png")
    ran = cli("sketch", booking, "-o", "out")
    assert ran.status == 1 and ran.out == "" and len(list(Path("out").iterdir())) == 7
    assert all(text in ran.err for text in ("cut.jpg", "blank.png: no face", "took the largest"))


def test_no_input_or_output_is_lost(cli):
    for name, photo in (("a/x.png", 0), ("b/X.jpg", 1), ("b/x-2.jpg", 2)):
        Path(name).parent.mkdir(exist_ok=True)
        Image.open(PHOTOS[photo]).save(name)
    before = bytes_under(Path())
    assert (
        cli("sketch", "a", "b", "-o", "a").status
        == cli("sketch", "a/x.png", "-o", "a/x.png").status
        == 0
    )
    after = bytes_under(Path())
    assert before.items() <= after.items() and len(after) == 6
    Path("x-sketch.png").write_text("the artist's own")
    assert cli("sketch", "a/x.png").status == 0
    assert (
        Path("x-sketch.png").read_text() == "the artist's own" and Path("x-sketch-2.png").exists()
    )


def test_align(cli):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(PHOTOS[0]).rotate(90, expand=True).save("phone.jpg", exif=exif)
    (found,) = cli("align", "phone.jpg", "-o", "out", "--json").json
    assert found["input"] == "phone.jpg" and np.array(found["eyes"]) == pytest.approx(
        PHOTO_EYES, abs=5
    )
    assert Image.open("out/phone.png").size == (200, 250)


def test_looking_after_a_gallery(cli, booking):
    Path("people.csv").write_text("file;id;sex\n01.jpg;007;F\n02.jpg;008;M\n77.jpg;009;M\n")
    ran = cli("enroll", "g", booking, "--metadata", "people.csv", "--dry-run")
    assert ran.status == 0 and "row 4" in ran.err and not Path("g").exists()
    assert len(cli("enroll", "g", booking, "--metadata", "people.csv", "--json").json) == 6
    assert cli("update", "g", "007", "note=\x1b[2Jtall", "--rename", "A7").status == 0
    ran = cli("search", "g", SKETCHES[0], "--sex", "f", "--case", "C1", "--export", "r.csv")
    assert "A7" in ran.out and "008" not in ran.out and "\x1b" not in ran.out and "leads" in ran.out
    assert "A7" in Path("r.csv").read_text("utf-8") and "C1" in cli("log", "g").out
    assert cli("export", "g", 1, "-o", "r.html").status == cli("remove", "g", "A7").status == 0
    assert "(removed)" in cli("log", "g", 1).out
    assert cli("reenroll", "g").status == cli("reindex", "g").status == 0
    assert len(cli("list", "g", "--json").json) == 5


def test_a_clerks_week(cli, booking):
    (booking / "notes.txt").write_text("words")
    Path("jan.csv").write_text("file,id,booking,name,sex\n01,1,B1,Anna Ray,F\n02,2,B2,Lee,M")
    Path("feb.csv").write_text("file,id,booking,name,sex\n07,1,B3,Bob,M")
    ran = cli("enroll", "g", booking, "--metadata", "jan.csv", "--list-passed-over")
    assert ran.status == 0 and "notes.txt: passed over" in ran.err
    ran = cli("enroll", "g", PHOTOS[6], "--metadata", "feb.csv")
    assert ran.status == 1 and "held as photo 7" in ran.err and "Photo 7" in cli("held", "g").out
    assert cli("accept", "g", 7, "--to", "3", "--reason", "not Anna").out.startswith("3\t1 photo")
    assert cli("move", "g", "--booking", "B2", "--to", "3").status == 0
    assert cli("merge", "g", "3", "--into", "1").status == 0
    assert "Booking B2\tname=Lee" in cli("show", "g", "1").out
    assert "(not Anna)" in cli("history", "g", "1").out
    assert cli("backup", "g", "copy").status == cli("check", "copy").status == 0

    assert cli("search", "g", SKETCHES[0], "--sex", "femal").status == 2
    ran = cli("search", "g", SKETCHES[0], "--sex", "any", "--where", "name=zed")
    assert "name=zed excluded 1 person, and let 4 through" in ran.out
    assert cli("enroll", "g", booking / "01.jpg", "--person", "twin").status == 0
    ran = cli("remove", "g", "1", "--booking", "B1", "--operator", "Kim")
    assert "Kim erased 0 people, 1 booking, 1 photo" in ran.out and "photo 8 of twin" in ran.err
    assert cli("remove", "g", "--photo", 8, "--json").json[0]["receipt"]["people"] == 1


@pytest.mark.parametrize(
    "arguments",
    ["log g N", "log g --last N", "export g N -o r.csv", "remove g --photo N", "accept g N"],
)
def test_a_number_that_is_too_large_is_explained(cli, arguments):
    fs.Gallery("g").close()
    ran = cli(*arguments.replace("N", "9" * 20).split())
    assert ran.status == 2 and "too large" in ran.err


def test_an_export_replaces_only_its_own_earlier_self(cli, booking):
    cli("enroll", "g", booking, "--aligned")
    Path("people.csv").write_text("the user's table")
    assert cli("search", "g", SKETCHES[0], "--export", "people.csv").status == 1
    assert not cli("log", "g").out
    for sketch, status in ((0, 0), (0, 0), (1, 1)):
        assert cli("search", "g", SKETCHES[sketch], "--export", "r.csv").status == status
    assert cli("export", "g", 1, "-o", "people.csv").status == 1
    assert Path("people.csv").read_text() == "the user's table"
    assert cli("export", "g", 1, "-o", "people.csv", "--overwrite").status == 0


def test_compare(cli):
    Path("made").mkdir()
    shutil.copy(SKETCHES[0], "made")
    shutil.copy(SKETCHES[0], "made/02.jpg")
    same, other = cli("compare", "made", SKETCHES[0].parent, "--json").json
    assert same == pytest.approx(
        {"input": str(Path("made/01.jpg")), "ssim": 1, "fsim": 1, "scoot": 1}
    )
    assert other["ssim"] < 0.7
    assert "must be one size" in cli("compare", PHOTOS[0], SKETCHES[0]).err


@pytest.mark.parametrize(
    "arguments",
    [
        "sketch",
        "sketch me.jpg --method gan",
        "sketch me.jpg --method mwf --estimate map",
        "sketch me.jpg --eyes 1,2,3",
        "sketch me.jpg --aligned --face 2",
        "sketch me.jpg -o out.exe",
        "sketch me.jpg --layers 10:5",
        "train a b -o me.jpg",
        "enroll g me.jpg --strategy photo",
        "evaluate nothing --data . -o out",
    ],
)
def test_wrong_usage_is_status_2(cli, arguments):
    shutil.copy(PHOTOS[0], "me.jpg")
    assert cli(*arguments.split()).status == 2


@pytest.mark.parametrize(
    "arguments", ["search nowhere me.jpg", "sketch me.jpg --style nowhere", "photo nowhere"]
)
def test_what_is_missing_is_named(cli, arguments):
    ran = cli(*(PHOTOS[0] if word == "me.jpg" else word for word in arguments.split()))
    assert ran.status == 1 and "nowhere" in ran.err and not list(Path().iterdir())


@pytest.mark.parametrize("arguments", ["list shut", "enroll shut me.jpg --dry-run", "serve shut"])
def test_a_gallery_that_cannot_be_looked_into_is_not_called_missing(cli, arguments):
    Path("shut").symlink_to("shut")  # a loop stops root too, which a file mode would not
    shutil.copy(PHOTOS[0], "me.jpg")
    ran = cli(*arguments.split())
    assert ran.status == 1 and "shut: cannot be opened" in ran.err
