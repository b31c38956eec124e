"""The store of enrolled photos, its index, their metadata, and the log of searches."""
