"""Rebuild `assets/starter/photos`: invented people who cannot be traced to real ones.

It makes the photos that are missing, so delete those that you want anew. A blend of faces usually
looks like one of them. So each face is sought by hill climbing, toward one whose contributors our
matcher and MobileFaceNet both rank behind other people of the set, and which is no closer to
anybody, or to another starter face, than strangers are to each other.
"""

import csv
import json
import logging
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from facesketch import assets
from facesketch.execution.network import Network
from facesketch.execution.progress import track
from facesketch.faces.face import Choice, Face
from facesketch.inputs.images import read_image, write_image
from facesketch.recognition.matchers import builtin_matcher
from facesketch.recognition.recogniser import Recogniser
from facesketch.recognition.subspace import unit
from training.data import london_faces
from training.script import arguments
from training.starter_faces import Composer, Recipe

log = logging.getLogger(__name__)
SCALE = 2
CONTRIBUTORS = Path(__file__).with_name("starter_contributors.json")  # the hair's donor is first
# Whose hair each face has. Women and men take turns.
HAIR = """
    001 042 087 029 129 067 081 017 135 033 120 096 034 128 062 022
    020 172 006 104 002 043 013 101 099 024 100 063 011 141 086 137
"""
BLENDED = 6
TRIES = 120  # for each face, and up to five times as many while a contributor comes first
_FROM_OWN_GROUP = 2  # of those blended share the hair donor's group, where that is a small one
_FRINGED = {"003", "026", "045", "062", "067", "128"}  # their hair covers a brow or a temple
_SHAPE_SPREAD = 0.7  # of the shape, as a share of the spread of real people's
_PEOPLE_AHEAD = 7  # this many other people should rank ahead of every contributor
_MARGIN = 0.3  # by this many deviations
_TRACEABLE_PENALTY = 20  # for a face for which a contributor comes first, or nearly


class Judge:
    """Scores a face against the set's people, in deviations of the scores between those people."""

    def __init__(self, embed, as_query, faces):
        self.embed, self.as_query = embed, as_query
        self.people, self.starters = np.array([*map(embed, faces)]), {}
        between = as_query(self.people) @ self.people.T
        strangers = between[~np.eye(len(faces), dtype=bool)]
        self.mean, self.spread = strangers.mean(), strangers.std()
        # How close a person's nearest stranger usually is.
        self.usual = np.median(self._standard(np.sort(between, axis=1)[:, -2]))

    def _standard(self, scores):
        return (scores - self.mean) / self.spread

    def penalty(self, face, contributed):
        """0 for a face that gives nothing away. `contributed` is true for its contributors."""
        query = self.as_query(self.embed(face))
        scores = self._standard(self.people @ query)
        others, closest = np.sort(scores[~contributed]), scores[contributed].max()
        twin = max((self._standard(one @ query) for one in self.starters.values()), default=0)
        excesses = (
            closest + _MARGIN - others[-_PEOPLE_AHEAD],
            scores.max() - self.usual,
            twin - self.usual,
        )
        penalty = np.maximum(excesses, 0) @ [1, 1, 0.5]
        return penalty + _TRACEABLE_PENALTY * (closest + _MARGIN > others[-1])


def judges_of(data, faces):
    ours = builtin_matcher()
    network = Network((data / "models/mobilefacenet.onnx").read_bytes())
    mobilefacenet = Recogniser.plain(network, "imagenet", 128)
    embed = lru_cache(1)(partial(ours.embed, drawn=False))
    return [
        # Weighed as a sketch is, a face counts for more by its hair and outline.
        *(Judge(embed, partial(ours.as_query, drawn=drawn), faces) for drawn in (False, True)),
        Judge(lambda face: unit(mobilefacenet.features(face, False)), unit, faces),
    ]


class Search:
    def __init__(self, data):
        self.london, self.rng = london_faces(data), np.random.default_rng(0)
        with (data / "london/train/people.csv").open() as file:
            self.about = {row["face_id"]: row for row in csv.DictReader(file)}
        self.composer = Composer(self.london, self.usual_shapes, 1)
        faces = [Face(read_image(path), points[:2]) for path, points in self.london.values()]
        self.judges = judges_of(data, faces)

    def _like(self, name, key):
        return [n for n in self.london if self.about[n][key] == self.about[name][key]]

    def usual_shapes(self, shapes):
        def mean(names):
            return np.mean([shapes[name] for name in names], axis=0)

        def usual(name):
            group = self._like(name, "face_eth")
            trust = (len(group) - 1) / len(group)  # a group of one says nothing
            return mean(self._like(name, "face_gender")) + trust * (mean(group) - mean(shapes))

        return {name: usual(name) for name in shapes}

    def _change(self):
        """A draw from the normal distribution of people's departures from the usual shape."""
        departures = np.array(list(self.composer.departures.values()))
        return np.tensordot(
            unit(self.rng.standard_normal(len(departures))) * _SHAPE_SPREAD, departures, 1
        )

    def _faces(self, hair, kept):
        """`BLENDED` people: those `kept`, and a new one in each place that holds None."""
        same_sex, group = self._like(hair, "face_gender"), self._like(hair, "face_eth")
        faces = list(kept)
        for place in range(BLENDED):
            if faces[place] is None:
                free = {*self.london} - {hair, *faces} - _FRINGED
                is_kin = place < _FROM_OWN_GROUP and len(group) < len(same_sex) and free & {*group}
                faces[place] = str(
                    self.rng.choice(sorted(free & {*(group if is_kin else same_sex)}))
                )
        return tuple(faces)

    def _varied(self, recipe):
        if self.rng.random() < 0.5:
            usual = self.composer.usual[recipe.hair]
            change = 0.8 * (recipe.landmarks - usual) + 0.6 * self._change()
            # No more unusual than before, or the search would end in caricatures.
            size = np.linalg.norm(recipe.landmarks - usual) / np.linalg.norm(change)
            return replace(recipe, landmarks=usual + change * min(size, 1))
        dropped = self.rng.integers(BLENDED)
        kept = [None if place == dropped else name for place, name in enumerate(recipe.faces)]
        return replace(recipe, faces=self._faces(recipe.hair, kept))

    def _penalty(self, recipe):
        face = Face(self.composer.compose(recipe))
        contributed = np.isin(list(self.london), recipe.contributors)
        return sum(judge.penalty(face, contributed) for judge in self.judges)

    def recipe_for(self, hair):
        best, least = None, np.inf
        for attempt in range(5 * TRIES):
            if attempt < TRIES // 8:
                shape = self.composer.usual[hair] + self._change()
                recipe = Recipe(hair, self._faces(hair, [None] * BLENDED), shape)
            else:
                recipe = self._varied(best)
            if (penalty := self._penalty(recipe)) < least:
                best, least = recipe, penalty
            if least == 0 or (attempt >= TRIES and least < _TRACEABLE_PENALTY):
                break
        log.info("hair of %s: penalty %.2f after %d tries", hair, least, attempt + 1)
        return best

    def keep(self, path):
        """Later faces must differ from this one."""
        for judge in self.judges:
            judge.starters[path] = judge.embed(Choice(aligned=True).only(path))


def main():
    search = Search(arguments(__doc__).data)
    large = Composer(search.london, search.usual_shapes, SCALE)
    contributors = json.loads(CONTRIBUTORS.read_text()) if CONTRIBUTORS.exists() else {}
    hairs = {assets.STARTER_PHOTOS / f"{n:02}.jpg": hair for n, hair in enumerate(HAIR.split(), 1)}
    missing = [path for path in hairs if not path.exists()]
    for path in hairs.keys() - missing:
        search.keep(path)
    for path in track(missing, "Seeking faces", len(missing)):
        recipe = search.recipe_for(hairs[path])
        write_image(path, large.compose(recipe))
        search.keep(path)
        contributors[path.stem] = " ".join(recipe.contributors)
        CONTRIBUTORS.write_text(json.dumps(contributors, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
