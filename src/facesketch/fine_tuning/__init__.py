"""Tuning a style's two guide networks on a user's own pairs: `facesketch train --fine-tune`.

This package ships, and is the only one that needs PyTorch, which the `train` extra installs. It
holds just what that tuning needs, starting from `tune.fine_tune`.

The built-in weights are made by the scripts in the repository's `training/` folder, which does not
ship. Those scripts import the networks and losses from here, and nothing here imports them.
"""
