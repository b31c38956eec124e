"""The scripts that rebuild the files in `facesketch/assets` from public face sets.

This folder is for maintainers, and does not ship. What users need to tune a network on their own
pairs is in `facesketch.fine_tuning`, which these scripts build on. docs/models.md gives the order
in which to run them, as `python -m training.NAME DATA`.

A script's docstring starts with "Rebuild", "Train" or "Label". The other modules are their parts.
"""
