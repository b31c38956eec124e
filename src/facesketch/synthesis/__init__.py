"""Map an aligned face from a source modality to a target one."""
