"""Reading WARC, ARC and WACZ files, for the archive source."""
