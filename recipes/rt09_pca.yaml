# Eight principal components of the delays of the 50 pairs that agree best.
extends: rt09_baseline
pairs: {use: pca, count: 8}
streams:
  tdoa: {weight: 0.15}
