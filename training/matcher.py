"""Rebuild `assets/matcher.safetensors` from the two trained networks.

It fits each part's projection on the training people, and calibrates it on the validation people.
"""

import csv
import logging
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from facesketch import assets
from facesketch.evaluation.datasets import rows_of
from facesketch.execution.executor import Threads
from facesketch.execution.network import Network
from facesketch.faces.face import align
from facesketch.recognition.descriptors import Descriptors, as_stored, network_input, scatters
from facesketch.recognition.fused_matcher import BUILT_IN, FusedMatcher
from facesketch.recognition.recogniser import GREY, Recogniser
from training.chances import calibrated
from training.descriptors import framed_pairs, varied
from training.faces import MARGIN, Faces
from training.script import arguments
from training.teacher import DIMENSIONS as RECOGNISER_DIMENSIONS
from training.teacher import Teacher
from training.validation import Validation
from training.weights import quantised

# Of the descriptors and the recogniser: for a photo query, and for a sketch.
WEIGHTS = np.array([[0.1, 1.0], [1.0, 1.0]], np.float32)
DESCRIPTOR_DIMENSIONS = 256
_INVENTED_PAIRS = 1500  # invented pairs of each set, which steady the scatter matrices
_RIDGE = 2.0  # added to the within-person scatter, in units of its mean variance
_DAY_WEIGHT, _LIGHT_WEIGHT = 0.5, 0.4  # of those scatters, beside 1 for the artist's
_WHITENING = 0.3  # 0.5 would give every axis an equal weight, the noisy ones too
_RECOGNISER_RIDGE = 0.5


def features_of(data, faces, parts, numbers):
    """For each part, a row for each of these faces."""

    def features(number):
        face, drawn = faces.face(data, number), bool(faces.rows["style"][number] >= 0)
        return [part.features(face, drawn) for part in parts]

    rows = Threads().map(features, numbers.tolist(), "Describing")
    return [*map(np.array, zip(*rows, strict=True))]


def other_day_pairs(faces):
    """N×2 numbers of training photos that show one person at two sittings."""
    numbers = faces.where(validation=False, drawn=False, sources=("lfw", "fs2k"))
    numbers = numbers[np.argsort(faces.rows["person"][numbers], kind="stable")]
    first, second = faces.rows[numbers[:-1]], faces.rows[numbers[1:]]
    paired = (first["person"] == second["person"]) & (first["sitting"] != second["sitting"])
    return np.column_stack([numbers[:-1], numbers[1:]])[paired]


def light_and_expression(data, unfitted):
    """The scatter of each AR training person's descriptors over their 14 photos."""
    folder = data / "ar-sessions"
    people = rows_of(folder / "people.csv", "person", "cufs_part")
    photos = [sorted(folder.glob(f"{person}-*")) for person, part in people if part == "train"]
    rows = np.array([[unfitted.features(align(file), False) for file in own] for own in photos])
    differences = np.vstack(rows - rows.mean(axis=1, keepdims=True))
    return 2 * differences.T @ differences / len(differences)


def descriptor_rows(unfitted, pairs):
    """For each set, the rows of its real pairs and of invented ones."""
    rng = np.random.default_rng(0)
    for some in pairs.values():
        chosen = rng.integers(len(some), size=_INVENTED_PAIRS)
        invented = [
            [*map(unfitted.describe, varied(rng, unfitted.template, *some[n]))] for n in chosen
        ]
        yield unfitted.rows(some), np.array(invented)


def fitted_descriptors(unfitted, rows, other_days, other_lights):
    """A discriminant projection, which discounts the artist, the day and the light."""
    within, between = np.mean([scatters(some) for both in rows for some in both], axis=0)
    within += _DAY_WEIGHT * scatters(other_days)[0]
    ridge = _RIDGE * np.trace(within) / len(within) * np.eye(len(within), dtype=np.float32)
    within += _LIGHT_WEIGHT * other_lights
    values, axes = (
        part[..., -DESCRIPTOR_DIMENSIONS:] for part in eigh(between, within + ridge, driver="gvd")
    )
    means = np.mean([real.mean(axis=0) for real, _ in rows], axis=0)
    return replace(unfitted, means=means, projection=as_stored(axes / values**_WHITENING))


def fitted_recogniser(unfitted, drawn, other_days):
    """`drawn` and `other_days` are N×2×D: photos with their sketches, and with other photos."""
    within = scatters(drawn)[0] + scatters(other_days)[0]
    values, axes = np.linalg.eigh(within / np.trace(within) * len(within))
    return replace(
        unfitted,
        offset=(drawn[:, 1] - drawn[:, 0]).mean(axis=0),
        whitening=(axes / np.sqrt(values + _RECOGNISER_RIDGE)).astype(np.float32),
    )


def unfitted_parts(faces, pairs, template):
    """The two networks in 8 bits, with nothing fitted yet."""
    framed = [face for some in pairs.values() for pair in some[::20] for face in pair]
    network = quantised("descriptors", [network_input(template.crop(one))[None] for one in framed])
    descriptors = Descriptors(Network(network), template, None, None)
    photos, sketches = (faces.where(validation=False, drawn=drawn) for drawn in (False, True))
    crops = faces.canvases[np.r_[photos[::400], sketches[::15]], MARGIN:-MARGIN, MARGIN:-MARGIN]
    # Its first addition is part of standardising the crop, which needs no 8-bit range.
    network = quantised("recogniser", crops[:, None, None], except_nodes=["/Add"])
    return descriptors, Recogniser.plain(Network(network), GREY, RECOGNISER_DIMENSIONS)


def main():
    data = arguments(__doc__).data
    faces = Faces.load(data)
    pairs, template = framed_pairs(data, faces)
    descriptors, recogniser = unfitted_parts(faces, pairs, template)

    def paired(parts, numbers):
        rows = features_of(data, faces, parts, numbers.ravel())
        return [some.reshape(len(numbers), 2, -1) for some in rows]

    sketches = faces.where(validation=False, drawn=True)
    (drawn,) = paired([recogniser], np.column_stack([faces.rows["photo"][sketches], sketches]))
    other_days = paired([descriptors, recogniser], other_day_pairs(faces))
    descriptors = fitted_descriptors(
        descriptors,
        [*descriptor_rows(descriptors, pairs)],
        other_days[0],
        light_and_expression(data, descriptors),
    )
    recogniser = fitted_recogniser(recogniser, drawn, other_days[1])
    matcher = FusedMatcher(descriptors, [recogniser], WEIGHTS, [], BUILT_IN)

    validation = Validation(faces, strangers=None)
    photos, sketches = (
        matcher.join(features_of(data, faces, matcher.parts, numbers), kind)
        for kind, numbers in ((False, validation.photos), (True, validation.sketches))
    )
    scores = [
        matcher.as_query(some, kind) @ photos.T for kind, some in enumerate((photos, sketches))
    ]
    logging.info("rank 1/top 50: %s", validation.summary(scores[1], scores[0]))
    with (data / "fairface/train/people.csv").open() as file:
        labelled = {
            f"fairface/train/photos/{row['file']}": row["group"] for row in csv.DictReader(file)
        }
    groups = np.array([labelled.get(file, "") for file in faces.rows["file"][validation.photos]])
    calibrated(matcher, validation, groups, Teacher(data, faces).vectors, *scores).save(
        assets.FOLDER / "matcher.safetensors"
    )


if __name__ == "__main__":
    main()
