# Six principal components of the delays of the pairs that agree well.
extends: rt09_baseline
pairs: [threshold, {use: pca, count: 6}]
streams:
  tdoa: {weight: 0.2}
