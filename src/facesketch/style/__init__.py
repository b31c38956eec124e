"""An artist's pairs, and drawing with them."""
