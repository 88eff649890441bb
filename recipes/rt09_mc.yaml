# Most common: the eight pairs with the most delays in the fullest bins.
extends: rt09_baseline
pairs: {use: most_common, count: 8}
streams:
  tdoa: {weight: 0.1}
