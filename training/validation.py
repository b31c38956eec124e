"""Searches among the people who are set aside from `train`."""

import numpy as np

from facesketch.evaluation.scores import by_person, mate_ranks


class Validation:
    """The gallery is every FS2K, LFW, CUFS and CUFSF photo set aside, and some strangers."""

    def __init__(self, faces, strangers=1200):
        self.rows = faces.rows
        named = faces.where(validation=True, drawn=False, sources=("fs2k", "lfw", "cufs", "cufsf"))
        others = faces.where(validation=True, drawn=False, sources=("fairface", "utkface"))[
            :strangers
        ]
        self.photos = np.concatenate([named, others])
        self.sketches = faces.where(validation=True, drawn=True)

    def found(self, queries, scores, source, *, same_sitting):
        """Rank 1 and the top 50, in percent, for those of `queries` that are from `source`."""
        chosen = self.rows["source"][queries] == source
        query_rows, gallery = self.rows[queries[chosen]], self.rows[self.photos]
        same_identity = query_rows["person"][:, None] == gallery["person"]
        if same_sitting:
            mates = query_rows["photo"][:, None] == self.photos
        else:
            mates = same_identity & (query_rows["sitting"][:, None] != gallery["sitting"])
        ranks, people = (
            mate_ranks(scores[chosen], same_identity, mates),
            query_rows["person"][mates.nonzero()[0]],
        )
        return [100 * by_person(ranks <= top, people).mean() for top in (1, 50)]

    def summary(self, sketch_scores, photo_scores=None):
        rows = {
            "another photo": self.found(self.sketches, sketch_scores, "fs2k", same_sitting=False),
            **{
                source: self.found(self.sketches, sketch_scores, source, same_sitting=True)
                for source in ("fs2k", "cufs", "cufsf")
            },
        }
        if photo_scores is not None:
            rows["lfw"] = self.found(self.photos, photo_scores, "lfw", same_sitting=False)
        return ", ".join(f"{name} {first:.1f}/{top:.1f}" for name, (first, top) in rows.items())
