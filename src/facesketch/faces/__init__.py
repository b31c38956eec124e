"""Finding faces and their landmarks, aligning them, and labelling the regions of a person."""
