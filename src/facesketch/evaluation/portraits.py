"""Drawing everyday portraits: against FS2K's artists, and against CelebAMask's masks."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facesketch.errors import NoFaceError
from facesketch.evaluation.bench import Bench
from facesketch.evaluation.datasets import SPLITS, Data, Pairs, rows_of
from facesketch.evaluation.large_sets import by_stem
from facesketch.evaluation.report import Report
from facesketch.execution.threads import each
from facesketch.faces.face import Choice
from facesketch.faces.paper import stretch_contrast
from facesketch.inputs.images import read_image, to_grey, to_rgb
from facesketch.portrait.looks import LOOKS
from facesketch.portrait.methods import METHODS
from facesketch.style.style import Style

FS2K_LOOKS = {"1": "line", "2": "ink", "3": "pencil"}  # the look that is nearest each of its styles
_MOST_TRAINING_PAIRS = 100
_DRAWING_SCALE = 3  # of the frame
_MARK = 215  # grey levels under this are marks, and the others are blank paper
_DARK = 80  # a photo's grey levels under this are dark
_REACH = 10  # pixels at 512: a stray is farther from the person, and a blank from any mark
_HAIR_HAT_CLOTHES = 13, 14, 18  # CelebAMask's labels
MOST_STRAY, MOST_BLANK = 0.005, 0.01  # shares of the picture


def fs2k_pairs(data: Data, split: str, style: str, most: int | None = None) -> Pairs:
    """At most `most` of one artist's pairs. Each drawing is aligned by its photo's eyes."""
    folder = data.place("fs2k") / split
    photos, drawings = (by_stem(folder / side) for side in ("photos", "sketches"))
    stems = [stem for stem, own in rows_of(folder / "people.csv", "stem", "style") if own == style]

    def read(stem: str) -> tuple[str, np.ndarray, np.ndarray] | None:
        try:
            face = Choice().faces(photos[stem])[0]
        except NoFaceError:
            return None
        sketch = Choice(eyes=face.eyes).only(drawings[stem]).as_sketch()
        return (
            f"fs2k-{style}/{stem}",
            to_rgb(face.as_photo()),
            stretch_contrast(sketch, keep_depth=True),
        )

    step = max(len(stems) // most, 1) if most else 1
    names, framed, sketches = zip(*filter(None, each(read, stems[::step][:most])), strict=True)
    return Pairs(f"fs2k-{style}", list(names), np.array(framed), np.array(sketches))


def _draw_look(photo: np.ndarray, look: str) -> np.ndarray:
    """A look in the frame. It is drawn large and then reduced, as the artists' drawings were."""
    drawn = Style.builtin().sketch(
        photo, aligned=True, look=look, size=_DRAWING_SCALE * photo.shape[1]
    )
    return np.asarray(drawn.reduce(_DRAWING_SCALE))


def by_artist(bench: Bench, data: Data, report: Report) -> None:
    """Score the methods and the nearest look against each of FS2K's three artists."""
    for style, look in FS2K_LOOKS.items():
        train, test = (
            fs2k_pairs(data, split, style, most)
            for split, most in zip(SPLITS, (_MOST_TRAINING_PAIRS, None), strict=True)
        )
        made = bench.entered(train, test, "sketch", "average")
        for name in ("guided", "mwf", "mrf"):
            made[name] = bench.synthesize(train, test.photos, "sketch", METHODS[name](), "average")
        made[f"{look} look"] = each(partial(_draw_look, look=look), test.photos)
        about = f"{len(test)} faces, by a style of {len(train)} pairs. A look uses none of them."
        table = report.table(f"fs2k_{style}_to_sketch", f"FS2K's style {style}", about, digits=3)
        for name, images in made.items():
            bench.put_scores(table, name, images, test.sketches, test.names)
        report.pictures(table.title, {"Input": test.photos, "Real": test.sketches, **made})


def stray_and_blank(
    drawn: np.ndarray, photo: np.ndarray, labels: np.ndarray
) -> tuple[float, float]:
    """The shares of a drawing's area that are stray, and that are wrongly blank.

    Stray marks lie far outside the person. Blanks are dark hair, hat or clothes far from any mark.
    `labels` is CelebAMask's H×W mask, and all three images have one size.
    """

    def far_from(mask: np.ndarray) -> np.ndarray:
        return cv2.distanceTransform(np.uint8(~mask), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) > _REACH

    marks = to_grey(drawn) < _MARK
    dark = np.isin(labels, _HAIR_HAT_CLOTHES) & (to_grey(photo) < _DARK)
    return float((marks & far_from(labels > 0)).mean()), float((dark & far_from(marks)).mean())


def _outline_errors(photo: Path, look: str) -> tuple[float, float]:
    """`stray_and_blank` for a CelebAMask portrait. If no face is found, the page stays white."""
    pixels = read_image(photo)
    with Image.open(photo.parent.parent / "masks" / f"{photo.stem}.png") as mask:
        labels = np.asarray(mask)
    try:
        drawn = np.asarray(Style.builtin().sketch(pixels, framing="original", look=look))
    except NoFaceError:
        drawn = np.full_like(labels, 255)
    return stray_and_blank(drawn, pixels, labels)


def outlines(data: Data, report: Report) -> None:
    """Count the portraits in which a look draws outside the person, or leaves part of them out."""
    photos = list(by_stem(data.place("celebamask") / "test/photos").values())
    about = (
        f"{len(photos)} CelebAMask portraits, drawn in place at 512 pixels. Stray: marks more than "
        f"{_REACH} pixels outside the mask cover over {MOST_STRAY:.1%} of the picture. Blank: dark "
        f"hair, hat or clothes as far from any mark cover over {MOST_BLANK:.0%}. The masks count "
        "hands, bare shoulders and other people as background, and line leaves clothes blank."
    )
    table = report.table("outlines", "Portraits with a wrong outline, in percent", about)
    for look in LOOKS:
        shares = np.array(each(partial(_outline_errors, look=look), photos))
        stray, blank = 100 * (shares > [MOST_STRAY, MOST_BLANK]).mean(axis=0)
        table.put_row(look, {"stray": stray, "blank": blank})
        areas = {"stray area": shares[:, 0], "blank area": shares[:, 1]}
        table.put_faces(look, [f"celebamask/{photo.stem}" for photo in photos], areas)
