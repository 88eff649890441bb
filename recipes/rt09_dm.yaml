# Dynamic margin: the three pairs whose delays span the widest range.
extends: rt09_baseline
pairs: {use: dynamic_margin, count: 3}
streams:
  tdoa: {weight: 0.15}
