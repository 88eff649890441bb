# Of the pairs that agree well, the five whose delays span the widest range.
extends: rt09_baseline
pairs: [threshold, {use: dynamic_margin, count: 5}]
streams:
  tdoa: {weight: 0.15}
