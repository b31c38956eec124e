"""Cases: sketches and their versions, sittings, shortlists, reviews and reports."""
