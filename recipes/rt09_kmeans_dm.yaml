# Of the pairs that agree well, the five whose delays form the most clusters, farthest apart.
extends: rt09_baseline
pairs: [threshold, {use: kmeans_dm, count: 5}]
streams:
  tdoa: {weight: 0.15}
