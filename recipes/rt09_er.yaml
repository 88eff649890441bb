# Extreme regions: the two pairs with the most long delays.
extends: rt09_baseline
pairs: {use: extreme_regions, count: 2}
streams:
  tdoa: {weight: 0.15}
