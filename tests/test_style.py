import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import PHOTOS, SKETCHES, difference, framed, mates
from PIL import Image, ImageDraw

import facesketch as fs
from facesketch import archive
from facesketch.errors import PairingError, SettingsError, StyleError
from facesketch.evaluation import conditions
from facesketch.execution.network import Network
from facesketch.portrait.methods import METHODS
from facesketch.recognition import synthesis_matcher
from facesketch.recognition.classifiers import PCA
from facesketch.style.pairs import Pair
from facesketch.synthesis.direction import Request

PHOTO, SKETCH = framed(PHOTOS[30]), framed(SKETCHES[30])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("stitch", ["cut", "average"])
def test_every_method_draws_this_face(style, method, stitch):
    floor = 0.7 if method == "eigen" else 0.77  # it blends whole faces, so it has no strokes
    for draw, sources, real in ((style.sketch, PHOTOS, SKETCH), (style.photo, SKETCHES, PHOTO)):
        own, other = (
            draw(sources[n], method=method, stitch=stitch, aligned=True) for n in (30, 14)
        )
        assert (own.size, own.mode) == ((200, 250), Image.fromarray(real).mode)
        assert fs.compare(own, real)["fsim"] > max(fs.compare(other, real)["fsim"] + 0.02, floor)


@pytest.mark.parametrize("method", ["mrf", "mwf", "lle", "eigen"])
def test_a_face_is_its_own_best_source_unless_it_is_excluded(style, method):
    draw, direction = METHODS[method]().draw, style.directions["sketch"]
    alone, others = (draw(style.photos[3], direction, Request(exclude=face)) for face in (None, 3))
    assert difference(alone, style.sketches[3]) < 0.5 * difference(others, style.sketches[3])


def test_a_grey_photo_is_matched_in_grey(style):
    grey = Image.fromarray(PHOTO).convert("L")
    wanted = style.sketch(PHOTO, method="mwf", aligned=True, grey=True)
    assert difference(style.sketch(grey.convert("RGB"), method="mwf", aligned=True), wanted) < 0.2
    assert difference(style.sketch(PHOTO, method="mwf", aligned=True), wanted) > 1


@pytest.mark.parametrize("change", [conditions.dark, conditions.tinted, conditions.lit_from_left])
def test_light_barely_changes_a_guided_sketch(change):
    plain, changed = (
        fs.Style.builtin().sketch(photo, aligned=True) for photo in (PHOTO, change(PHOTO))
    )
    assert difference(plain, changed) < 7
    assert np.asarray(changed)[:40, :25].min() > 245


def test_darker_skin_is_shaded():
    dark, light = (np.asarray(fs.Style.builtin().sketch(PHOTOS[n], aligned=True)) for n in (1, 6))
    assert dark[140:160, 60:80].mean() < light[140:160, 60:80].mean() - 20


def test_a_patch_that_is_nothing_like_the_guess_stays_out_of_the_photo(style):
    blank = style.without([])
    blank.photos[:] = 255
    guess, drawn = (
        np.asarray(blank.photo(SKETCH, aligned=True, method=fs.Guided(texture=texture)))
        for texture in (0, 1)
    )
    assert difference(guess[100:200, 70:130], drawn[100:200, 70:130]) < 1
    assert difference(guess, style.photo(SKETCH, aligned=True)) > 1


@pytest.mark.parametrize("method", ["guided", "mwf"])
def test_print_size_has_detail_that_an_enlargement_lacks(style, method):
    small, large = (
        style.sketch(PHOTOS[30], method=method, size=size) for size in (200, "1000x1250")
    )
    assert large.size == (1000, 1250)
    assert difference(large.resize(small.size, Image.Resampling.BOX), small) < 8
    enlarged = small.resize(large.size, Image.Resampling.BICUBIC)
    fine, blurred = (np.abs(np.diff(np.asarray(one, float), 2)).mean() for one in (large, enlarged))
    assert fine > 3 * blurred


def test_a_style_of_line_drawings_leaves_the_hair_open(style):
    def outlined(photo):
        return np.asarray(fs.Style.builtin().sketch(photo, aligned=True, look="line"))

    pairs = [Pair(str(n), photo, outlined(photo), None) for n, photo in enumerate(style.photos[:6])]
    lines, shaded = (one.sketch(PHOTO, aligned=True) for one in (fs.Style.from_pairs(pairs), style))
    hair = np.asarray(shaded) < 110
    assert hair.mean() > 0.02 and np.asarray(lines)[hair].mean() > 170


def test_a_matcher_that_draws_with_the_guide_is_known_by_it(style, monkeypatch):
    def identity(method):
        return replace(style.matcher("sketch"), method=method).identity

    before = [identity(fs.Guided()), identity(fs.MRF())]
    monkeypatch.setattr(synthesis_matcher, "network_of", lambda _: Network(b"retrained"))
    assert identity(fs.Guided()) != before[0] and identity(fs.MRF()) == before[1]


def test_tall_hair_fits_in_the_picture():
    page = Image.new("RGB", (700, 900), (215, 215, 213))
    face = Image.open(PHOTOS[11])
    page.paste(face.crop((0, 0, 400, 170)).resize((400, 220)), (150, 150))
    page.paste(face.crop((0, 170, 400, 500)), (150, 370))
    assert np.asarray(fs.Style.builtin().sketch(page))[0].min() > 235


@pytest.mark.parametrize("name", ["out.png", "out.jpg", "out.webp"])
def test_a_photo_is_marked_as_synthetic_in_any_format(style, tmp_path, name):
    style.photo(SKETCH, aligned=True).save(tmp_path / name)
    assert "Synthetic" in Image.open(tmp_path / name).getexif()[0x010E]


def test_threads_share_a_style(style_file):
    fresh, jobs = fs.Style.load(style_file), ["mwf", "mrf", "guided"] * 3
    with ThreadPoolExecutor(9) as pool:
        together = list(pool.map(lambda method: fresh.sketch(PHOTO, method=method), jobs))
    assert together == [fresh.sketch(PHOTO, method=method) for method in jobs]


def test_a_saved_style_is_the_same_style(style, style_file):
    loaded = fs.Style.load(style_file)
    assert loaded.sketch(PHOTO, size=500) == style.sketch(PHOTO, size=500)
    assert loaded.photo(SKETCH).tobytes() == style.photo(SKETCH).tobytes()
    assert loaded.matcher().identity == style.matcher().identity != style.matcher("sketch").identity


def test_the_search_is_fitted_at_first_use_or_on_request_alike(cli, pairs, monkeypatch):
    assert cli("train", *pairs, "-o", "later.style", "--strategy", "photo").status == 0
    assert (
        cli("train", *pairs, "-o", "now.style", "--strategy", "photo", "--fit-search").status == 0
    )
    later, now = (fs.Style.load(f"{name}.style").matcher() for name in ("later", "now"))
    assert now.own_state()[1] and not later.own_state()[1]
    face = fs.align(SKETCHES[30])
    vector = later.embed(face, True)
    monkeypatch.setattr(synthesis_matcher, "fit_on_pairs", None)
    assert np.array_equal(vector, now.embed(face, True)) and later.identity == now.identity


def test_a_stored_fit_stands_in_only_for_the_same_pairs_and_settings(style, style_file):
    stored = style.matcher().fitted()
    unfitted = replace(fs.Style.load(style_file).matcher(), _fit=None)
    assert unfitted.fitted(lambda: stored) is stored and not unfitted.own_state()[1]
    for change in (
        {"method": fs.MWF()},
        {"classifier": PCA()},
        {"direction": style.directions["sketch"]},
        {"direction": style.without(["01"]).directions["photo"]},
    ):
        other = replace(stored, **change)
        assert other.fitted(lambda: stored) is other


def test_a_gallery_reuses_its_fit_when_given_the_same_style_again(
    style, style_file, tmp_path, monkeypatch
):
    with fs.Gallery(tmp_path / "g", style=style) as gallery:
        gallery.enroll(PHOTOS[22])
    again = fs.Style.load(style_file)
    again.matchers["photo"] = replace(again.matcher(), _fit=None)
    again.directions["photo"].learnt["skins"] += 1  # as if another release had trained it
    monkeypatch.setattr(synthesis_matcher, "fit_on_pairs", None)
    with fs.Gallery(tmp_path / "g", style=again) as gallery:
        gallery.enroll(PHOTOS[23])
        assert mates(gallery.search(SKETCHES[23], 1)) == [PHOTOS[23].stem]


def test_a_stored_style_keeps_the_settings_of_a_search_that_is_not_fitted_yet():
    matcher = fs.Style.load(Path(__file__).parent / "fixtures/v2.style").matcher("sketch")
    assert matcher.method == fs.MWF() and not matcher.own_state()[1]


def test_damaged_and_newer_styles_are_refused(style_file, tmp_path, monkeypatch):
    content = style_file.read_bytes()
    flipped = bytearray(content)
    flipped[len(content) // 2] ^= 1
    with monkeypatch.context() as patched:
        patched.setitem(archive.VERSIONS, "style", archive.VERSIONS["style"] + 1)
        newer = archive.pack("style", {}, {})
    for bad, cause in (
        (content[:-9], "damaged"),
        (flipped, "checksum"),
        (newer, "newer"),
        (json.dumps({}).encode(), "not a"),
    ):
        (tmp_path / "bad.style").write_bytes(bad)
        with pytest.raises(StyleError, match=cause):
            fs.Style.load(tmp_path / "bad.style")


@pytest.mark.parametrize("strategy", ["sketch", "photo"])
def test_a_style_searches_by_either_strategy(style, strategy, tmp_path):
    with fs.Gallery(tmp_path / "g", matcher=style.matcher(strategy)) as gallery:
        gallery.enroll(PHOTOS[22:])
    with fs.Gallery(tmp_path / "g") as gallery:
        results = [gallery.search(sketch, 1) for sketch in SKETCHES[22:]]
    assert f"mrf to {strategy}, rs-lda" in results[0].matcher
    assert sum(mates(r) == [s.stem] for r, s in zip(results, SKETCHES[22:], strict=True)) >= 9


def test_a_style_of_one_pair_draws_and_says_why_it_cannot_search(tmp_path):
    for kind, file in (("p", PHOTOS[0]), ("s", SKETCHES[0])):
        (tmp_path / kind).mkdir()
        shutil.copy(file, tmp_path / kind)
    one = fs.Style.train(tmp_path / "p", tmp_path / "s")
    for method in METHODS:
        assert np.asarray(one.sketch(PHOTO, method=method)).std() > 20
        assert np.asarray(one.photo(SKETCH, method=method)).std() > 20
    with pytest.raises(StyleError, match="cannot search: it has 1 pair"):
        one.matcher()


def test_a_caption_on_a_training_sketch_is_not_learnt():
    sketch = Image.open(SKETCHES[1]).copy()
    ImageDraw.Draw(sketch).text((150, 30), "Ann Smith, 12 High St", fill=20, font_size=30)
    pair = Pair.of(fs.align(PHOTOS[1]), fs.align(sketch))
    assert pair.sketch[:30].min() > 240 and pair.scan.in_frame(3)[:90].min() > 225
    assert difference(pair.sketch, Pair.of(fs.align(PHOTOS[1]), fs.align(SKETCHES[1])).sketch) < 1


def test_swapped_folders_are_noticed(pairs):
    with pytest.raises(PairingError, match="name the photos first"):
        fs.Style.train(*reversed(pairs))


@pytest.mark.parametrize(
    "setting",
    [
        {"method": "gan"},
        {"stitch": "glue"},
        {"size": 10**6},
        {"size": "big"},
        {"framing": "all"},
        {"face": 0},
    ],
)
def test_unknown_settings_are_never_taken_for_the_default(style, setting):
    with pytest.raises(SettingsError):
        style.sketch(PHOTO, **setting)


def test_fine_tuning_moves_the_guide_toward_the_artist(style_file, tmp_path):
    pytest.importorskip("torch", reason="fine-tuning needs the train extra")
    from facesketch.fine_tuning.tune import fine_tune
    from facesketch.portrait.adaptation import planes_of

    base = fs.Style.load(style_file)
    heavy = fs.Style(
        base.names, base.photos, (255 * (base.sketches / 255) ** 2.5).astype("u1"), base.scans
    )

    def error(one):
        return difference(planes_of(PHOTO, one.directions["sketch"]).lines, (SKETCH / 255) ** 2.5)

    before = error(heavy)
    fine_tune(heavy, steps=25)
    heavy.save(tmp_path / "tuned.style")
    assert error(fs.Style.load(tmp_path / "tuned.style")) < 0.9 * before
