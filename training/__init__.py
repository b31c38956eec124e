"""One script for each built-in file. Run them as `python -m training.NAME DATA`."""
