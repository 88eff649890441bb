# XCorr-Pairs with a constant transition weight and shorter turns.
extends: rt09_xcorrpairs
cluster:
  segmenter: {min_duration_s: 2.0, transition_weight: 3}
