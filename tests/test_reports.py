"""The report for a case file, as PDF, HTML and CSV."""

import html
import re

import pypdfium2
import pytest
from helpers import PHOTOS, SKETCHES

import facesketch as fs
from facesketch.cases.document import Document, Table, as_pdf
from facesketch.errors import SettingsError
from facesketch.gallery.searching import _miss_rates

MARKUP = '#panic("x") $y$ <script>alert(1)</script> \\u0007'


def text_of(path):
    if path.suffix == ".pdf":
        text = " ".join(p.get_textpage().get_text_range() for p in pypdfium2.PdfDocument(path))
    else:
        text = html.unescape(re.sub(r"<[^>]*>", " ", path.read_text("utf-8")))
    return " ".join(text.split())


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    with fs.Gallery(tmp_path_factory.mktemp("reports") / "g") as gallery:
        gallery.enroll(PHOTOS[2:24], aligned=True)
        for photo, person, name in ((0, "=1+1", "Anna Ray"), (1, "B8", "Bob Stone")):
            gallery.enroll(PHOTOS[photo], person=person)
            gallery.update(person, {"name": name, "sex": "F", "<b>note": "@home"})
        cases = fs.Cases(gallery, "Diaz")
        sitting = cases.begin_sitting(SKETCHES[0], case='"><img src=x>')
        sitting.show()
        sitting.edit(sitting.picture() // 2)
        cases.search(sitting.sketch, 24, where="sex=f", hide=["cap", "frame:0,230,200,250"])
        cases.case(1).add("=1+1")
        fs.Cases(gallery, "Ito").case(1).review("=1+1", "possible", MARKUP)
        yield cases


@pytest.mark.parametrize("kind", ["pdf", "html"])
def test_a_report_has_all_that_a_case_file_needs_in_order(cases, tmp_path, kind):
    cases.report(cases.case(1), path := tmp_path / f"r.{kind}")
    text, result = text_of(path), cases.gallery.result(2)
    missed = dict(result.miss_rates.missed)[1]
    wanted = [
        *("Investigative lead only", "was edited after candidates had been shown", "Shortlist"),
        *("Anna Ray", "Ito", "Possible match", MARKUP, "The original query"),
        *(result.queries[0].sha256, "Search 2", "The filter sex=f excluded 0 people"),
        *("cap; a box at 0,230,200,250", f"facesketch {fs.__version__}", result.matcher),
        *("among 24 photos", f"Not first: {missed:.0%} of trials", "Tinted: left out"),
    ]
    place = 0
    for words in wanted:
        assert (place := text.find(words, place)) >= 0, words
    assert "B8" not in text and "Bob Stone" not in text


def test_the_user_chooses_what_is_printed_of_whom(cases, tmp_path):
    def printed(of, **settings):
        cases.report(of, path := tmp_path / "r.html", overwrite=True, **settings)
        return [words for words in ("Anna", "@home", "B8", "Bob") if words in text_of(path)]

    assert printed([2]) == ["Anna", "@home", "B8"]
    assert printed([2], others="details", details=["Name"]) == ["Anna", "B8", "Bob"]
    assert printed(cases.case(1), details=[]) == []
    for wrong in ({"details": ["nmae"]}, {"others": "all"}, {"paper": "A9"}):
        with pytest.raises(SettingsError):
            printed([2], **wrong)


def test_writing_a_report_counts_as_reading_its_reviews(cases, tmp_path):
    reader = fs.Cases(cases.gallery, "Okafor")
    reader.report([2], tmp_path / "r.csv")
    assert reader.case(1).shortlist()[0].withheld == 1
    reader.report([2], tmp_path / "r.html")
    assert reader.case(1).shortlist()[0].withheld == 0


def test_exports_keep_text_as_text(cases, tmp_path):
    for kind in ("html", "csv"):
        cases.report([2], tmp_path / f"r.{kind}")
    page, table = ((tmp_path / f"r.{kind}").read_text("utf-8-sig") for kind in ("html", "csv"))
    assert "<script>" not in page and "<b>" not in page and "<img src=x" not in page
    assert ",'=1+1," in table and ",'@home," in table
    assert all("leads, not identifications" in text and "memory" in text for text in (page, table))


def test_a_gallery_beyond_the_trials_gets_the_rates_of_the_largest(cases):
    calibration = cases.gallery.matcher.calibration_for(drawn=True)
    rates = _miss_rates(calibration, 20, 10**6)
    assert rates.photos == calibration.faces + 1
    assert dict(rates.missed)[20] == 1 - calibration.hit_rate(20, rates.photos)
    assert _miss_rates(calibration.unmeasured(), 20, 100) is None


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        *((name, name) for name in ("Zoë Łąka Nguyễn", "Ωμέγα Жук", "王小明 さくら 김민준", "ደስታ")),
        ("a\x07b\tc\U0003fffd", "a b c[U+3FFFD]"),
    ],
)
def test_names_print_in_any_script(tmp_path, name, printed):
    (path := tmp_path / "r.pdf").write_bytes(as_pdf(Document("", "", "a4", [Table([["", name]])])))
    assert printed in text_of(path)


def test_joined_and_right_to_left_scripts_have_their_own_fonts():
    names = {"Arabic": "محمد", "Hebrew": "דוד", "Devanagari": "श्रीकृष्ण", "Thai": "ภูมิพล"}
    content = as_pdf(Document("", "", "a4", [Table([list(one) for one in names.items()])]))
    assert [script for script in names if f"NotoSans{script}".encode() not in content] == []
