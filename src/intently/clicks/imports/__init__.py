"""Importing logs: `formats` reads them, `intake` stages their records, and `merging` adds them."""
