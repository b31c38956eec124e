"""Read an image, find the face, align it, and pair photos with sketches."""
