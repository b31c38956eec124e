"""The stroke kernels, against slow and plain answers."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial import distance

from facesketch.portrait.plotting import Plot
from facesketch.portrait.strokes import Strokes
from facesketch.portrait.tracing import ridges, streamlines

ROWS, COLUMNS = np.mgrid[:120, :160].astype(np.float32)


def strokes_of(*lines):
    return Strokes.along(np.vstack(lines).astype("f4"), np.array([len(line) for line in lines]))


def test_a_stroke_inks_the_pixels_within_half_its_width():
    line = np.array([[-10, 20.3], [70.5, 61], [150, 30], [175, 135]])
    ink = strokes_of(line).drawn_with(7, 0.8, taper=0).rasterised((160, 120))
    dense = np.vstack([np.linspace(a, b, 400) for a, b in pairwise(line)])
    away = distance.cdist(np.c_[COLUMNS.ravel(), ROWS.ravel()], dense).min(axis=1)
    assert ink.ravel() == pytest.approx(204 * np.clip(4 - away, 0, 1), abs=3)


def test_separate_strokes_are_not_joined_and_thin_ones_are_light():
    both = strokes_of([[10, 10], [60, 10]], [[100, 100], [150, 100]])
    ink = both.drawn_with(0.5, taper=0).rasterised((160, 120))
    assert not ink[15:95].any() and ink[10, 30] == ink[100, 120] == 127


def test_a_ridge_gives_one_line_along_its_centre():
    radius = np.hypot(COLUMNS - 80, ROWS - 60)
    found = ridges(0.5 * np.exp(-np.square(radius - 40.4) / 4), start=0.1, stop=0.04)
    assert len(found) == 1
    assert np.hypot(*(found.points - [80, 60]).T) == pytest.approx(40.4, abs=0.4)
    length = np.linalg.norm(np.diff(found.points, axis=0), axis=1).sum()
    assert length == pytest.approx(2 * np.pi * 40.4, rel=0.04)


def test_a_flat_plane_and_a_faint_ridge_give_no_line():
    for plane in (0 * ROWS, 0.05 * np.exp(-np.square(ROWS - 60) / 4)):
        assert not len(ridges(plane, start=0.1, stop=0.04))


def test_streamlines_follow_the_field_as_densely_as_they_are_asked_to():
    spacing = np.select([COLUMNS < 60, COLUMNS < 120], [3, 6], 0)
    found = streamlines(np.array([[[0, 1]]]), spacing, length=50)
    assert all(np.ptp(line[:, 0]) == 0 and np.ptp(line[:, 1]) <= 50 for line in found)
    lengths, places = np.array([(np.ptp(line[:, 1]), line[0, 0]) for line in found]).T
    assert lengths[places < 60].sum() == pytest.approx(60 * 120 / 3, rel=0.1)
    assert lengths[places >= 60].sum() == pytest.approx(60 * 120 / 6, rel=0.1)
    assert places.max() < 120


def test_a_plot_goes_on_from_the_nearest_end_of_what_is_left():
    lines = list(np.random.default_rng(0).uniform(0, 100, (60, 2, 2)).astype("f4"))
    paths = [line for line, _ in Plot(strokes_of(*lines), (100, 100)).paths()]
    pen = np.zeros(2)
    for path in paths:
        number, end = np.unravel_index(
            np.linalg.norm(lines - pen, axis=2).argmin(), (len(lines), 2)
        )
        assert path == pytest.approx(lines.pop(number)[:: -1 if end else 1])
        pen = path[-1]
    assert not lines
