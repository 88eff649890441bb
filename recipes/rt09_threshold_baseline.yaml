# The baseline's pairs, less those that agree badly.
extends: rt09_baseline
pairs: [threshold, {use: baseline, reference_among: all_pairs}]
streams:
  tdoa: {weight: 0.1}
