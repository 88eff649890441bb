"""Defaults that the command line and the Python API share."""

DEFAULT_RECIPE = "rt09_xcorrpairs"
