"""What goes beyond the papers: finished portraits from photos, and synthetic photos from sketches.

A portrait takes four steps. `framing` places the people on a page, `drafting` makes a `Drawing` of
them, one of the `looks` turns that into pixels or pen strokes, and a `Sheet` writes the file. With
an artist's own style, `heads` redraws each head from the style's pairs, usually by the `guided`
method. The `photos` package goes the other way.

A "plane" here is an H×W float32 array, and a "guide" is a network that guesses the result.
"""
