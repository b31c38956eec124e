"""The built-in weights and starter faces. A script in `training/` rebuilds each."""

from pathlib import Path

FOLDER = Path(__file__).parent
STARTER_PHOTOS = FOLDER / "starter" / "photos"
STARTER_SKETCHES = FOLDER / "starter" / "sketches"
STARTER_SKETCH_SCALE = 3  # of the frame
