import csv
import io
import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from helpers import PHOTOS, SKETCHES, bytes_under, framed
from PIL import Image
from skimage.metrics import structural_similarity

import facesketch as fs
from facesketch.errors import DataError, PairingError, SettingsError
from facesketch.evaluation import cache, conditions, grey_levels, metrics, scores, wang_tang_table3
from facesketch.evaluation.bench import Bench
from facesketch.evaluation.datasets import Data
from facesketch.evaluation.download import ZIPS
from facesketch.evaluation.entrants import Entrants
from facesketch.evaluation.report import Report
from facesketch.execution.executor import Threads


def results(folder):
    with (Path(folder) / "results.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["table", "row", "column", "ours", "published"]
    return {tuple(row[:3]): (float(row[3]), row[4]) for row in rows}


def test_ssim_is_scikit_images():
    a, b = framed(SKETCHES[0]), framed(SKETCHES[2])
    theirs = structural_similarity(
        a, b, gaussian_weights=True, use_sample_covariance=False, data_range=255
    )
    assert metrics.ssim(a, b) == pytest.approx(theirs, abs=1e-9)


def test_blank_images_have_scores():
    blank = np.full((40, 40), 255, np.uint8)
    assert fs.compare(blank, blank) == pytest.approx({"ssim": 1, "fsim": 1, "scoot": 1})


def test_compare_takes_folders_as_the_command_does(cli):
    Path("made").mkdir()
    shutil.copy(SKETCHES[0], "made")
    shutil.copy(SKETCHES[0], "made/02.jpg")
    references = SKETCHES[0].parent
    same, other = scored = fs.compare("made", references)
    assert scored == cli("compare", "made", references, "--json").json
    assert same["ssim"] == pytest.approx(1) and other["ssim"] == fs.compare(*SKETCHES[:2])["ssim"]
    mean = f"{(1 + other['ssim']) / 2:.4f}"
    assert mean in cli("compare", "made", references).out.partition("02.jpg")[2]

    shutil.copy(SKETCHES[0], "made/stranger.jpg")
    with pytest.raises(PairingError, match="stranger"):
        fs.compare("made", references)
    with pytest.raises(PairingError, match="mistyped: not found"):
        fs.compare("mistyped", references)
    for wrong in (("made", SKETCHES[0]), (framed(SKETCHES[0]), "made")):
        with pytest.raises(SettingsError):
            fs.compare(*wrong)


def test_a_face_that_was_not_found_is_a_miss_at_every_rank():
    matrix = np.array([[scores.NO_FACE, -0.5], [scores.NO_FACE, 0.9]])
    assert scores.match_curve(matrix).tolist() == [50] * 10 and scores.verification(matrix) == 50


def test_ranks_and_verification():
    matrix = np.array([[0.9, 0.1, 0.2], [0.5, 0.5, 0.0], [0.7, 0.8, 0.3]])
    assert scores.ranks(matrix).tolist() == [1, 2, 3]
    assert scores.match_curve(matrix, 2) == pytest.approx([100 / 3, 200 / 3])
    assert scores.verification(matrix) == pytest.approx(100 / 3)


def test_a_true_photo_is_ranked_against_other_people_alone_and_averaged_by_person():
    matrix = np.array([[0.9, 0.4, 0.6, 0.5], [0.2, 0.8, 0.1, 0.3]])
    own = np.array([[1, 1, 1, 0], [0, 0, 0, 1]], bool)
    others = np.array([[0, 1, 1, 0], [0, 0, 0, 1]], bool)
    ranks = scores.mate_ranks(matrix, own, others)
    assert ranks.tolist() == [2, 1, 2]
    assert scores.by_person(ranks == 1, np.array(["a", "a", "b"])).tolist() == [0.5, 0]


def test_search_on_every_set(tiny, tmp_path):
    """Starter faces stand in for the large sets. A mirror image is another sitting."""
    data = shutil.copytree(tiny, tmp_path / "data")

    def put(name, source, mirrored=False):
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(framed(source)[:, :: -1 if mirrored else 1]).save(data / name)

    for n in range(8):
        put(f"fs2k/test/photos/{n}.png", PHOTOS[n // 2], n % 2)
        put(f"fs2k/test/sketches/{n}.png", SKETCHES[n // 2], n % 2)
        put(f"lfw/test/person{n // 2}/{n}.png", PHOTOS[4 + n // 2], n % 2)
    for n in range(6):
        put(f"fairface/test/photos/{n}.png", PHOTOS[8 + n])
    put("scenes/test/somebody.png", PHOTOS[30])
    Image.new("L", (300, 200)).save(data / "scenes/test/nobody.png")
    (data / "fs2k/test/people.csv").write_text(
        "stem,person,sitting\n" + "".join(f"{n},{n // 2},{n}\n" for n in range(8))
    )
    (data / "fairface/test/people.csv").write_text(
        "file,sex,group\n" + "".join(f"{n}.png,Female,{'AB'[n % 2]}\n" for n in range(6))
    )
    fs.evaluate("search", data, tmp_path / "out")
    found = {key: ours for key, (ours, _) in results(tmp_path / "out").items()}
    assert next(iter(found))[:2] == ("person", "fs2k sketch to another photo")
    for row in ("fs2k sketch to another photo", "lfw photo to another photo"):
        assert [found["person", row, column] for column in ("people", "rank 1")] == [4, 100]
        assert found["person_ci95", row, "rank 1"] == 0
    assert found["person", "fs2k sketch to another photo", "among"] == 12
    faces = json.loads((tmp_path / "out/report.json").read_text())["faces"]
    assert {face["face"] for face in faces if face["row"] == "fs2k sketch to another photo"} == {
        f"fs2k/{n}" for n in range(8)
    }
    assert found["groups", "A", "hits"] == 100 and found["scenes", "scenes", "with a face"] == 1
    assert found["second_photos", "one person", "contradict"] == 0


def test_wang_tang_on_cuhk_alone_resumes(cli, tiny):
    ran = cli("evaluate", "wang-tang", "--data", tiny, "-o", "out")
    found, page = results("out"), Path("out/report.html").read_text("utf-8")
    assert ran.status == 0 and "cufs/cuhk alone" in ran.err and "cufs/cuhk alone" in page
    assert "not the published set" in page and "CUHK" not in page
    assert (
        sum(key[0] == "table1" for key in found) == 18
        and sum(key[0] == "table2" for key in found) == 60
    )
    assert (
        found["table1", "RS-LDA", "MRF_SP"][0] > 80
        and found["table1", "RS-LDA", "MRF_SP"][1] == "96.3"
    )
    assert (
        found["figure11", "0 iterations", "changed, %"][0]
        == 0
        < found["figure11", "5 iterations", "changed, %"][0]
    )
    stand_ins = {(key[2], cell[1]) for key, cell in found.items() if key[0] == "table3_stand_in"}
    assert stand_ins == {("Simulated occlusion", "")}
    assert "<svg" in page and "data:image/jpeg" in page and 'src="http' not in page

    lost, kept, *_ = sorted(Path("out/cache").rglob("*.png"))
    lost.unlink()
    stamp = kept.stat().st_mtime_ns
    assert cli("evaluate", "wang-tang", "--data", tiny, "-o", "out").status == 0
    assert results("out") == found and lost.exists() and kept.stat().st_mtime_ns == stamp


def test_zhou(tiny, tmp_path):
    fs.evaluate("zhou", tiny, tmp_path)
    found = results(tmp_path)
    assert (
        found["figure4", "MWF rank 1", "99"][0] > 80
        and found["figure4", "MWF rank 1", "99"][1] == "88"
    )
    excess = [
        found["convergence", "Above the optimum after each iteration, %", str(n)][0]
        for n in range(11)
    ]
    assert excess == sorted(excess, reverse=True) and excess[-1] < 0.1


def test_other_methods_get_the_same_scores_with_paired_intervals(tiny, tmp_path):
    entered = {
        "<artist>": tiny / "cufs/cuhk/test/sketches",
        "first": lambda photo, train: train.sketches[0],
    }
    fs.evaluate("synthesis", tiny, tmp_path, entered)
    found = {key: ours for key, (ours, _) in results(tmp_path).items()}
    assert found["cuhk_to_sketch", "<artist>", "fsim"] == 1
    gap = found["cuhk_to_sketch", "first", "ssim"] - found["cuhk_to_sketch", "guided", "ssim"]
    assert found["cuhk_to_sketch_paired", "first", "ssim"] == pytest.approx(gap, abs=2e-4)
    assert 0 < found["cuhk_to_sketch_paired_ci95", "first", "ssim"] < -gap
    assert "<artist>" not in (tmp_path / "report.html").read_text("utf-8")


def test_an_entrant_is_never_mistaken_for_a_peer_of_its_name(tiny, tmp_path):
    shutil.copytree(tiny, tmp_path / "data")
    (tmp_path / "data/peers/pcf").mkdir(parents=True)
    with pytest.raises(SettingsError, match="one of the peers"):
        fs.evaluate("synthesis", tmp_path / "data", tmp_path / "out", {"pcf": fs.MRF()})


def test_search_on_cuhk_alone(tiny, tmp_path):
    report = fs.evaluate("search", tiny, tmp_path, {"artist": tiny / "cufs/cuhk/test/sketches"})
    for row in ("cufs", "cuhk", "cuhk, artist"):
        assert results(tmp_path)["search", row, "rank 1"][0] == 100
    assert any("cufsf is missing" in note for note in report.missing)


def test_a_users_own_results_are_not_replaced(cli, tiny):
    Path("results.csv").write_text("my own")
    ran = cli("evaluate", "search", "--data", tiny, "-o", ".")
    assert ran.status == 1 and "--overwrite" in ran.err
    assert Path("results.csv").read_text() == "my own"


def test_missing_data_is_named(tiny, tmp_path):
    with pytest.raises(DataError, match="facesketch data"):
        fs.evaluate("zhou", tmp_path, tmp_path / "out")
    shutil.copytree(tiny, tmp_path / "data")
    (tmp_path / "data/cufs/cuhk/test/sketches/20.png").unlink()
    with pytest.raises(DataError, match=r"20\.png: no sketch"):
        fs.evaluate("zhou", tmp_path / "data", tmp_path / "out")
    with pytest.raises(DataError, match="one result for cuhk/20"):
        fs.evaluate(
            "zhou", tiny, tmp_path / "out", {"mine": tmp_path / "data/cufs/cuhk/test/sketches"}
        )


def test_black_borders_are_told_from_pencil():
    sketch = framed(SKETCHES[0]).copy()
    sketch[100:120, 90:110] = 0
    assert not grey_levels.black_border(sketch).any()
    sketch[:, :4] = 0
    assert grey_levels.black_border(sketch).nonzero()[1].max() == 4


def test_the_cache_is_keyed_on_the_data_and_the_settings(tiny, tmp_path):
    train = Data(tiny).pairs("cuhk", "train")
    bench, few, photos = (
        Bench(tmp_path, Threads(), Entrants({}, "")),
        train.pick([0, 1]),
        train.photos,
    )
    for files, (pairs, photo, method, stitch) in (
        (1, (few, photos[5], fs.MRF(), "cut")),
        (1, (few, photos[5], fs.MRF(), "cut")),
        (2, (few, photos[6], fs.MRF(), "cut")),
        (3, (few, photos[5], fs.MRF(iterations=1), "cut")),
        (4, (few, photos[5], fs.MRF(), "average")),
        (5, (train.pick([0, 2]), photos[5], fs.MRF(), "cut")),
    ):
        bench.synthesize(pairs, [photo], "sketch", method, stitch)
        assert len(list(tmp_path.rglob("*.png"))) == files


def test_a_changed_weight_or_source_file_misses_the_cache(tmp_path):
    copy = tmp_path / "site/facesketch"
    shutil.copytree(cache.PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))

    def folder_of_a_new_run(before=""):
        code = f"from facesketch.evaluation.cache import *\n{before}\nprint(cache_folder(Path()))"
        environment = os.environ | {"PYTHONPATH": str(copy.parent)}
        return subprocess.check_output([sys.executable, "-c", code], env=environment)

    folders = [folder_of_a_new_run()]
    assert folder_of_a_new_run() == folders[0]
    for name in ("assets/guide-sketch.onnx", "synthesis/mrf.py"):
        # The first run is a notebook's, which still holds what it loaded before the change.
        folders.append(folder_of_a_new_run(f"open(PACKAGE / {name!r}, 'ab').write(b' ')"))
        folders.append(folder_of_a_new_run())
    assert len(set(folders)) == 5


def test_table_3_on_small_photos(tiny, tmp_path):
    """The second to fourth photos of a person are the neutral one, and the rest are blank."""
    shutil.copytree(tiny / "cufs/cuhk", tmp_path / "cufs/ar")
    for name in ("cufs/cuhk", "ar-sessions"):
        (tmp_path / name).mkdir()
    rows = ["person,cufs_part,cufs_stem", "stranger,,"]
    for split, stems in (("test", range(15, 19)), ("train", range(1, 9))):
        for stem in (f"{n:02}" for n in stems):
            rows.append(f"p{stem},{split},{stem}")
            photo = Image.open(tiny / f"cufs/cuhk/{split}/photos/{stem}.png").convert("L")
            small = photo.resize((43, 60), box=(46.75, 69.25, 154.25, 219.25))
            for number in range(2, 8):
                picture = small if number < 5 else Image.new("L", small.size, 90)
                picture.save(tmp_path / f"ar-sessions/p{stem}-{number:02}.png")
    (tmp_path / "ar-sessions/people.csv").write_text("\n".join(rows))
    report, bench = Report(""), Bench(tmp_path / "cache", Threads(), Entrants({}, ""))
    wang_tang_table3.run(bench, Data(tmp_path), report)
    table = report.tables[0]
    assert "8 training and 4 test people" in table.about and "small" in table.about
    assert list(table.faces) == [f"ar-sessions/p{n}" for n in range(15, 19)]
    found = {
        key[1]: (c.ours, c.published)
        for key, c in table.cells.items()
        if key[0] == "Euclidean, photo query"
    }
    assert found == {"Lighting": (0, 51.1), "Expression": (100, 66.7)}


def test_ar_photos_are_read_under_their_own_names(tiny, tmp_path):
    pairs = Data(tiny).pairs("cuhk", "test").pick(range(8))
    for person, photo in enumerate(pairs.photos[::-1], 1):
        for number in (1, 2, 3, 4, 5, 6, 7, 8, 11):
            changed = {5: conditions.dark, 8: conditions.sunglasses}.get(number, np.copy)(photo)
            Image.fromarray(changed).save(tmp_path / f"M-{person:03}-{number:02}.bmp")
    varied = wang_tang_table3._full_size(tmp_path, pairs)
    assert [len(some) for some in varied.galleries.values()] == [3, 3, 2]
    assert np.abs(varied.galleries["Lighting"][0] - pairs.photos * 0.4).mean() < 3
    with pytest.raises(DataError, match="m-001-05"):
        wang_tang_table3._full_size(tiny, pairs)


@pytest.fixture
def site(tmp_path):
    """A local stand-in for the authors' site. Yields its address and its folder."""
    picture = io.BytesIO()
    Image.new("L", (200, 250)).save(picture, "JPEG")
    for (split, kind), address in ZIPS.items():
        (file := tmp_path / "site" / address).parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(file, "w") as packed:
            packed.writestr(f"{kind}/Thumbs.db", "litter")
            for n in range(88 if split == "train" else 100):
                name = f"f-{n:03}-01.jpg" if kind == "photos" else f"F2-{n:03}-01-sz1.jpg"
                packed.writestr(f"../{kind}/{name}", picture.getvalue())
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", tmp_path / "site"
        server.shutdown()


def test_data_from_a_site_or_from_zips(cli, site):
    assert (
        cli("data", "--site", site[0], "-o", "a").status
        == cli("data", "a/downloads", "-o", "b").status
        == 0
    )
    assert len(Data(Path("a")).files("cuhk", "train")) == 88 and len(bytes_under(Path("b"))) == 376
    assert (
        "CUHK_training_cropped_photos.zip is not among" in cli("data", "nothing.zip", "-o", "c").err
    )


def test_a_bad_download_is_refused_and_fetched_again(cli, site):
    file = site[1] / ZIPS["test", "sketches"]
    sound = file.read_bytes()
    for content, cause in (
        (b"<html>Moved</html>", "not a zip"),
        ((site[1] / ZIPS["train", "sketches"]).read_bytes(), "88 pictures, not 100"),
    ):
        file.write_bytes(content)
        ran = cli("data", "--site", site[0], "-o", "a")
        assert ran.status == 1 and cause in ran.err and not Path("a/cufs").exists()
    file.unlink()
    assert "could not download" in cli("data", "--site", site[0], "-o", "a").err
    file.write_bytes(sound)
    assert cli("data", "--site", site[0], "-o", "a").status == 0
