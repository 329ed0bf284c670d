"""A reader for each kind of file, and the way from its colours to sRGB."""
