import subprocess
import sys

import numpy as np
import pytest
from helpers import PHOTOS, framed
from scipy.linalg import subspace_angles
from sklearn import (
    decomposition,
    discriminant_analysis,
    exceptions,
    model_selection,
    neighbors,
    pipeline,
    preprocessing,
)
from sklearn.base import clone

from facesketch.errors import SettingsError
from facesketch.evaluation.graph_matching import Graph, match_graphs
from facesketch.inputs.images import read_image
from facesketch.recognition import classifiers
from facesketch.recognition.appearance import appearance, mirrored
from facesketch.recognition.synthesis_matcher import fit_on_pairs


@pytest.fixture
def people():
    """Twelve people, four samples each, whose own variation dwarfs what tells them apart."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(12), 4)
    nuisance = rng.normal(0, 4, (48, 5)) @ rng.normal(size=(5, 200))
    return rng.normal(size=(12, 200))[labels] + nuisance + rng.normal(0, 0.4, (48, 200)), labels


def found(classifier, train, labels, test, truth):
    fitted = classifier.fit(train, labels)
    return np.mean(labels[(fitted.embed(test) @ fitted.embed(train).T).argmax(axis=1)] == truth)


def test_pca_is_scikit_learns(people):
    ours = classifiers.PCA(9).fit_transform(people[0])
    theirs = decomposition.PCA(9, svd_solver="full").fit_transform(people[0])
    assert np.abs(ours) == pytest.approx(np.abs(theirs))


def test_fisherface_is_scikit_learns_pca_then_lda(people):
    steps = (
        decomposition.PCA(18, svd_solver="full"),
        discriminant_analysis.LinearDiscriminantAnalysis(solver="eigen"),
    )
    theirs = pipeline.make_pipeline(*steps).fit_transform(*people)
    ours = classifiers.Fisherface(share=0.5).fit_transform(*people)
    assert subspace_angles(ours, theirs - theirs.mean(axis=0)).max() < 1e-6
    assert np.abs(ours) == pytest.approx(np.abs(theirs), abs=1e-6)


def test_the_null_space_collapses_each_person_to_a_point(people):
    projected = classifiers.NullSpaceLDA().fit_transform(*people).reshape(12, 4, 11)
    assert projected.std(axis=1).max() < 1e-8 < 1 < projected.std(axis=0).min()


def test_bayes_distances_are_the_intrapersonal_log_likelihood(people):
    samples, labels = people
    rows = decomposition.PCA(47, svd_solver="full").fit_transform(samples)
    within = rows - rows.reshape(12, 4, -1).mean(axis=1)[labels]
    values, axes = np.linalg.eigh(within.T @ within / 48)
    values[:-18] = values[:-18].mean()
    delta, ours = rows[0] - rows[9], classifiers.Bayes().fit_transform(samples, labels)
    assert np.sum((ours[0] - ours[9]) ** 2) == pytest.approx(np.sum((delta @ axes) ** 2 / values))


@pytest.mark.parametrize("name", sorted(classifiers.CLASSIFIERS.keys() - {"pca", "kernel"}))
def test_discriminants_see_through_the_nuisance(people, name):
    samples, labels = people
    train = np.arange(48) % 4 > 0
    split = samples[train], labels[train], samples[~train], labels[~train]
    assert (
        found(classifiers.classifier_for(name), *split) >= 0.75 > found(classifiers.PCA(), *split)
    )


def test_the_kernel_parts_what_no_line_can():
    points = np.random.default_rng(0).normal(size=(200, 2))
    labels = points[:, 0] * points[:, 1] > 0
    side = classifiers.KernelDiscriminant().fit(points[:100], labels[:100]).transform(points[100:])
    assert abs(np.corrcoef(side[:, 0], labels[100:])[0, 1]) > 0.8


@pytest.mark.parametrize("kind", classifiers.CLASSIFIERS.values())
def test_each_works_in_scikit_learn_as_a_classifier_and_as_a_transformer(people, kind):
    samples, labels = people
    names = np.array([f"person {label}" for label in labels])
    folds = model_selection.StratifiedKFold(4).split(samples, names)
    by_hand = [found(kind(), samples[a], names[a], samples[b], names[b]) for a, b in folds]
    assert model_selection.cross_val_score(kind(), samples, names, cv=4).tolist() == by_hand

    nearest = neighbors.KNeighborsClassifier(1)
    steps = pipeline.make_pipeline(preprocessing.StandardScaler(), kind(), nearest)
    assert steps.fit(samples, names).score(samples, names) == 1
    last = pipeline.make_pipeline(preprocessing.StandardScaler(), kind()).fit(samples, names)
    assert last.predict(samples).tolist() == names.tolist()
    with pytest.raises(exceptions.NotFittedError):
        clone(last).predict(samples)


def test_a_grid_search_finds_the_setting_that_matters(people):
    search = model_selection.GridSearchCV(classifiers.Fisherface(), {"share": [0.1, 0.6]}, cv=4)
    worse, better = search.fit(*people).cv_results_["mean_test_score"]
    assert search.best_estimator_.share == 0.6 and better > worse + 0.5


def test_scikit_learn_is_not_needed():
    code = (
        "import sys; sys.modules['sklearn'] = None\n"
        "from facesketch.recognition.classifiers import PCA\n"
        "assert PCA().fit([[0, 1], [1, 0]], ['a', 'b']).predict([[0, 2]]) == ['a']"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kind", classifiers.CLASSIFIERS.values())
def test_misuse_gives_our_own_errors(people, kind):
    samples, labels = people
    with_nan = np.where(np.eye(48, 200), np.nan, samples)
    for use in ("transform", "embed", "predict"):
        with pytest.raises(classifiers.NotFittedError, match="call fit first"):
            getattr(kind(), use)(samples)
    for arguments, cause in (
        ((samples[0], labels), "one sample a row"),
        ((samples.reshape(48, 10, 20), labels), "one sample a row"),
        (([[1, 2], [3]], [0, 1]), "table of numbers"),
        (([["a"], ["b"]], [0, 1]), "table of numbers"),
        ((with_nan, labels), "NaN"),
        ((np.ones((48, 5)), labels), "different samples"),
        ((samples, labels[1:]), "each of 48 samples"),
        ((samples, np.where(labels, labels, np.nan)), "missing label"),
        ((samples[:2], [[0], [0, 1]]), "flat list"),
        ((samples[:2], np.array([0, "a"], object)), "not both"),
    ):
        with pytest.raises(SettingsError, match=cause):
            kind().fit(*arguments)
    fitted = kind().fit(samples, labels)
    for wrong, cause in (
        (samples[:, 1:], "199 features"),
        (samples[0], "a row"),
        (with_nan, "NaN"),
    ):
        with pytest.raises(SettingsError, match=cause):
            fitted.predict(wrong)
    for setting in fitted.get_params():
        with pytest.raises(SettingsError, match=f"{setting} must be"):
            kind(**{setting: -1}).fit(samples, labels)


@pytest.mark.parametrize("name", sorted(classifiers.CLASSIFIERS.keys() - {"pca"}))
def test_one_person_is_refused_and_leaves_no_half_of_a_fit(people, name):
    classifier = classifiers.classifier_for(name).fit(*people)
    with pytest.raises(SettingsError, match="two or more people"):
        classifier.fit(people[0], np.zeros(48))
    with pytest.raises(classifiers.NotFittedError):
        classifier.transform(people[0])


def test_a_discriminant_needs_two_images_of_somebody(people):
    with pytest.raises(SettingsError, match="two images"):
        classifiers.RandomSamplingLDA().fit(people[0], range(48))


@pytest.mark.parametrize("name", classifiers.CLASSIFIERS)
def test_on_orl(data, name):
    files = sorted((data / "orl").glob("s*/*.pgm"))
    faces, labels = (
        np.array([read_image(f).ravel() for f in files]),
        np.array([f.parent.name for f in files]),
    )
    train = np.array([int(file.stem) <= 5 for file in files])
    assert (
        found(
            classifiers.classifier_for(name),
            faces[train],
            labels[train],
            faces[~train],
            labels[~train],
        )
        >= 0.86
    )


def test_mirrored_vectors_are_the_mirror_images():
    face = framed(PHOTOS[0])
    assert mirrored(appearance(face)[None])[0] == pytest.approx(appearance(face[:, ::-1]), abs=1e-3)


def test_fitting_on_pairs_takes_appearance_vectors_alone():
    vectors = [appearance(framed(file)) for file in PHOTOS[:3]]
    assert len(fit_on_pairs("pca", vectors, vectors).classes_) == 6  # mirror images count
    for first, second in ((vectors, vectors[1:]), (np.eye(3), np.eye(3))):
        with pytest.raises(SettingsError, match="two N×4000 tables"):
            fit_on_pairs("pca", first, second)


def test_graphs_find_a_moved_and_darkened_face():
    faces = [framed(file) for file in PHOTOS[:6]]
    scores = match_graphs([Graph.of(np.roll(f, 3, 1) // 2) for f in faces], [*map(Graph.of, faces)])
    assert scores.argmax(axis=1).tolist() == list(range(6))
