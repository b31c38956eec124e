"""The parts to build new methods from, under one import path that stays as the modules move."""

from facesketch.faces.pairing import pair_folders
from facesketch.recognition.classifiers import (
    PCA,
    Bayes,
    Classifier,
    DualSpaceLDA,
    Fisherface,
    KernelDiscriminant,
    NotFittedError,
    NullSpaceLDA,
    RandomSamplingLDA,
)
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.synthesis_matcher import fit_on_pairs
from facesketch.style.solution import PatchSolution
from facesketch.synthesis.direction import Method
from facesketch.synthesis.exemplars import Exemplars, Solution, residual_gram
from facesketch.synthesis.grid import Grid, Overlaps
from facesketch.synthesis.patches import squared_distances
from facesketch.synthesis.search import Candidates, PatchIndex
from facesketch.synthesis.stack import Stack

__all__ = [
    "PCA",
    "Bayes",
    "Candidates",
    "Classifier",
    "DualSpaceLDA",
    "Exemplars",
    "Fisherface",
    "Grid",
    "KernelDiscriminant",
    "Matcher",
    "Method",
    "NotFittedError",
    "NullSpaceLDA",
    "Overlaps",
    "PatchIndex",
    "PatchSolution",
    "RandomSamplingLDA",
    "Solution",
    "Stack",
    "fit_on_pairs",
    "pair_folders",
    "residual_gram",
    "squared_distances",
]
