"""From a sketch to a synthetic photo."""
