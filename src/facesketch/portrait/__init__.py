"""Beyond the papers: photo to drawing, look and sheet, and sketch to photo."""
