"""`evaluate` on a researcher's own folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import PHOTOS, SKETCHES, difference, framed
from PIL import Image, ImageDraw

import facesketch as fs
from facesketch.errors import DataError, SettingsError
from facesketch.evaluation.bench import Bench
from facesketch.evaluation.datasets import Data
from facesketch.evaluation.entrants import Entrants
from facesketch.evaluation.own_set import OwnSet
from facesketch.execution.executor import Threads
from facesketch.recognition.matchers import builtin_matcher


def scanned(file):
    """A starter picture, tilted and off centre on a page of another shape."""
    page = Image.new("RGB", (420, 400), "white")
    page.paste(Image.open(file).resize((260, 325)), (110, 40))
    return page.rotate(6, Image.Resampling.BICUBIC, fillcolor="white")


def lay_out(folder, train, test, picture=lambda file: Image.fromarray(framed(file))):
    for split, faces in (("train", train), ("test", test)):
        for kind, files in (("photos", PHOTOS), ("sketches", SKETCHES)):
            (folder / split / kind).mkdir(parents=True)
            for face in faces:
                picture(files[face]).save(folder / split / kind / f"{files[face].stem}.png")
    return folder


@pytest.fixture
def untidy(tmp_path):
    """Test pairs 04 to 06 are sound. 07's photo is blank, and 20 and 21 are unpaired."""
    folder = lay_out(tmp_path / "studio <b>", range(3), range(3, 7), scanned)
    Image.new("L", (300, 300), 128).save(folder / "test/photos/07.png")
    shutil.copy(PHOTOS[19], folder / "test/photos")
    shutil.copy(SKETCHES[20], folder / "test/sketches")
    return folder


def written(out):
    """The JSON, its figures by (table, row, column), and the page."""
    report = json.loads(Path(out, "report.json").read_text("utf-8"))
    figures = {(one["table"], one["row"], one["column"]): one["ours"] for one in report["results"]}
    return report, figures, Path(out, "report.html").read_text("utf-8")


def test_synthesis_on_an_untidy_set(cli, untidy):
    artist = f"artist={untidy / 'test/sketches'}"
    ran = cli("evaluate", "synthesis", "--data", untidy, "-o", "out", "--results", artist)
    assert ran.status == 0 and "guided" in ran.out and "07.png: no face" in ran.err
    report, figures, page = written("out")
    table = "studio <b>_to_sketch"
    assert figures[table, "artist", "ssim"] == 1 > figures[table, "mwf", "ssim"] > 0.4
    faces = [one for one in report["faces"] if (one["table"], one["row"]) == (table, "mwf")]
    assert [one["face"] for one in faces] == [f"studio <b>/0{n}" for n in (4, 5, 6)]
    mean = np.mean([one["fsim"] for one in faces])
    assert figures[table, "mwf", "fsim"] == pytest.approx(mean, abs=1e-4)
    assert sorted(Path(line.partition(":")[0]).as_posix() for line in report["skipped"]) == [
        "test/photos/07.png",
        "test/photos/20.jpg",
        "test/sketches/21.jpg",
    ]
    assert report["version"] == fs.__version__ and fs.__version__ in page
    assert "studio &lt;b&gt;/05" in page and "<b>" not in page
    assert "cuhk" not in json.dumps(report).lower() and "CUHK" not in page


def test_search_with_every_kind_of_entrant(untidy, tmp_path):
    shutil.copy(SKETCHES[19], shutil.copytree(untidy / "test/sketches", tmp_path / "drawn"))
    builtin_matcher().save(tmp_path / "mine.matcher")

    def careless(sketches, photos, training):
        training.sketches[:] = sketches[:] = photos[:] = 0
        return np.zeros((len(sketches), len(photos)))

    entrants = {
        "careless": careless,
        "method": fs.LLE(),
        "folder": tmp_path / "drawn",
        "same for all": lambda photo, training: training.sketches[0],
        "backwards": lambda sketches, photos, _: np.tile(
            np.arange(len(photos)), (len(sketches), 1)
        ),
        "file": tmp_path / "mine.matcher",
    }
    fs.evaluate("search", untidy, tmp_path / "out", entrants)
    report, figures, page = written(tmp_path / "out")

    def ranks(row):
        return [one["rank"] for one in report["faces"] if one["row"] == f"studio <b>{row}"]

    assert ranks("") == ranks(", file") == ranks(", folder") == [1, 1, 1, None]
    assert ranks(", method") == [1, 1, 1, None]
    # The gallery has the three sound photos and the distractor.
    assert ranks(", backwards") == [4, 3, 2, None] and ranks(", same for all") == [4, 4, 4, None]
    assert figures["search", "studio <b>", "rank 10"] == 75 and "no face" in page
    assert any("papers' search is left out" in note for note in report["missing"])


def test_search_needs_no_train_folder_and_scores_an_entrant_afresh(tmp_path):
    folder = lay_out(tmp_path / "mine", [], range(2))
    shutil.rmtree(folder / "train")
    drawn = shutil.copytree(folder / "test/sketches", tmp_path / "drawn")
    (tmp_path / "empty").mkdir()

    def untrained(sketches, photos, training):
        assert training.photos.shape == (0, 250, 200, 3)
        return np.eye(2)

    for first_rank in (1, 2):
        entrants = {"drawn": drawn, "empty": tmp_path / "empty", "untrained": untrained}
        report = fs.evaluate("search", folder, tmp_path / "out", entrants, aligned=True)
        assert report.tables[0].faces["mine/01"]["mine, drawn", "rank"] == first_rank
        shutil.copy(drawn / "02.png", drawn / "01.png")
    assert any(note.startswith("empty is not scored") for note in report.missing)


def test_a_method_is_entered_in_both_directions_and_a_function_cannot_spoil_it(tmp_path):
    def careless(photo, training):
        training.photos[:] = training.sketches[:] = photo[:] = 0
        return photo.repeat(2, axis=0).repeat(2, axis=1)

    own = OwnSet(lay_out(tmp_path / "mine", range(2), range(2, 4)), aligned=True)
    train, test = own.pairs("train"), own.pairs("test")
    bench = Bench(
        tmp_path / "cache", Threads(), Entrants({"careless": careless, "own": fs.LLE()}, "mine")
    )
    assert bench.entered(train, test, "sketch", "cut")["careless"][0].shape == (250, 200, 3)
    assert train.photos.any() and train.sketches.any() and test.photos.any()
    assert not (tmp_path / "cache").exists()
    for to in ("sketch", "photo"):
        entered = bench.entered(train, test, to, "cut")["own"]
        assert np.array_equal(
            entered, bench.synthesize(train, test.sources(to), to, fs.LLE(), "cut")
        )


def test_a_result_with_no_face_is_aligned_by_its_inputs_eyes(tmp_path):
    own = OwnSet(lay_out(tmp_path / "mine", [], range(2), scanned))
    pairs, drawn = own.pairs("test"), shutil.copytree(own.folder / "test/sketches", tmp_path / "x")
    dot = Image.new("L", (420, 400), "white")
    ImageDraw.Draw(dot).circle(tuple(fs.align(own.folder / "test/photos/01.png").eyes[0]), 6, 0)
    dot.save(drawn / "01.png")
    entrants = Entrants({"x": drawn}, "mine")
    rows, columns = np.nonzero(entrants.results(pairs, pairs, "sketch")["x"][0] < 128)
    assert (columns.mean(), rows.mean()) == pytest.approx((75, 125), abs=1)


def test_an_unusable_distractor_is_listed_and_not_counted(untidy):
    (untidy / "test/photos/30.jpg").write_text("words")
    own = OwnSet(untidy)
    assert [file.name for file in own.distractors()] == ["20.jpg"]
    assert any("30.jpg: not an image" in line for line in own.skipped)


def test_search_trains_the_papers_matcher_on_ten_pairs(tmp_path):
    report = fs.evaluate("search", lay_out(tmp_path / "mine", range(10), range(10, 13)), tmp_path)
    assert report.tables[0].cells["mine, MRF + RS-LDA", "rank 1"].ours == 100


def test_a_renamed_copy_gives_the_same_pictures_under_its_own_name(tiny, tmp_path):
    own = OwnSet(shutil.copytree(tiny / "cufs/cuhk", tmp_path / "renamed"))
    pairs, published = own.pairs("test"), Data(tiny).pairs("cuhk", "test")
    assert np.array_equal(pairs.photos, published.photos)
    assert np.array_equal(pairs.sketches, published.sketches)
    assert pairs.names[0] == "renamed/15" and not pairs.realigned


def test_a_picture_of_the_frames_size_may_still_need_aligning(tmp_path):
    folder = lay_out(tmp_path / "mine", [], range(3))
    Image.fromarray(np.roll(framed(PHOTOS[0]), 20, axis=1)).save(folder / "test/photos/01.png")
    pairs = OwnSet(folder).pairs("test")
    assert pairs.realigned == 1
    upright = fs.align(framed(PHOTOS[0])).as_photo()
    assert difference(pairs.photos[0][:, 50:150], upright[:, 50:150]) < 4
    assert not OwnSet(folder, aligned=True).pairs("test").realigned


def test_swapped_folders_and_shared_photos_are_pointed_out(tmp_path):
    folder = lay_out(tmp_path / "mine", range(3), range(2, 5))
    own = OwnSet(folder)
    own.pairs("train"), own.pairs("test")
    assert len(own.cautions) == 1 and own.cautions[0].endswith("mine/03.")
    for old, new in (("photos", "spare"), ("sketches", "photos"), ("spare", "sketches")):
        (folder / "test" / old).rename(folder / "test" / new)
    (own := OwnSet(folder)).pairs("test")
    assert "swapped" in own.cautions[0]


def test_misuse_gets_our_own_errors(untidy, tmp_path):
    small = tmp_path / "small"
    small.mkdir()
    for name in ("04", "05", "06", "20"):
        Image.new("L", (64, 64)).save(small / f"{name}.png")
    for error, cause, protocol, settings in (
        (DataError, "synthesis or search", "zhou", {}),
        (DataError, "420×400 is not the aligned", "synthesis", {"aligned": True}),
        (DataError, "64×64", "synthesis", {"results": {"x": small}}),
        (SettingsError, "search protocol", "synthesis", {"results": {"x": lambda a, b, c: 0}}),
        (SettingsError, "must take", "search", {"results": {"x": lambda photo: 0}}),
        (SettingsError, "4×4 finite scores", "search", {"results": {"x": lambda a, b, c: [0, []]}}),
        (SettingsError, "'x'.*200×100", "search", {"results": {"x": lambda photo, _: photo[:100]}}),
        (SettingsError, "an instance of MRF", "search", {"results": {"x": fs.MRF}}),
        (SettingsError, "name each entrant", "search", {"results": [small]}),
    ):
        with pytest.raises(error, match=cause):
            fs.evaluate(protocol, untidy, tmp_path / "out", **settings)
    with pytest.raises(SettingsError, match="needs a folder"):
        fs.evaluate("search", untidy, small / "04.png")
    with pytest.raises(DataError, match="2 or more usable pairs, and has 1"):
        fs.evaluate("search", lay_out(tmp_path / "one", [0], [1]), tmp_path / "out")
