"""Data sets, image metrics, and the papers' experiments."""
