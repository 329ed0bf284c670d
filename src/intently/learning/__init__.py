"""Arrays in, models out. SciPy and scikit-learn are slow to load, so `auto` does without them."""
