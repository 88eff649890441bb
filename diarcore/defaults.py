"""Defaults that the command line and the Python API share."""

DEFAULT_RECIPE = "auto"  # for diarizing
DELAYS_RECIPE = "rt09_xcorrpairs"  # for the beamformer, the delays and the other stages that `auto` does not have
BEAMFORMED_RECIPE = "auto_beamformed"  # for clips from the beamformer

# For extracting clips.
CLIP_MIN_S = 1.0
CLIP_MAX_S = 15.0
CLIP_MAX_PAUSE_S = 0.4
CLIP_MARGIN_S = 0.05
CLIP_MIN_CONFIDENCE = 0.5
