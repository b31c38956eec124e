"""The store of enrolled people and photos, with its index and its log of searches.

Start from `gallery.py`, whose `Gallery` class calls everything else. The rest falls into four
groups:

- Storage: `database`, `schema`, `vault`, `arrays`, `crops` and `migration`.
- Enrolment, in order: `intake`, `metadata`, `enrolment`, `planning`, `screening` and `placement`.
- Search, in order: `searching`, `filters`, `lookup`, `index` and `log`.
- Changes: `corrections`, `removal` and `erasure`, built on `changes` and recorded in `history`.
"""
