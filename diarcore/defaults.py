"""Defaults that the command line and the Python API share."""

DEFAULT_RECIPE = "auto"  # for diarizing
DELAYS_RECIPE = "rt09_xcorrpairs"  # for the beamformer, the delays and the other stages that `auto` does not have
