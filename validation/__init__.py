"""The heat solver against known answers. `python -m validation` prints the errors."""
