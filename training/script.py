"""The command line that the scripts share."""

import argparse
import logging
from pathlib import Path

import cv2

CHECKPOINTS = Path("checkpoints")  # delete a script's files here to start it afresh


def arguments(description, steps=None, resumable=False):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    if steps:
        parser.add_argument("--steps", type=int, default=steps)
    if resumable:
        parser.add_argument(
            "--from-shipped", action="store_true", help="go on from the weights that ship"
        )
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    cv2.setNumThreads(1)
    CHECKPOINTS.mkdir(exist_ok=True)
    if steps:
        import torch

        torch.manual_seed(0)
    return parser.parse_args()
