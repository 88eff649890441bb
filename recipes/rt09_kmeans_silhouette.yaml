# Of the pairs that agree well, the four whose delays form the clearest clusters.
extends: rt09_baseline
pairs: [threshold, {use: kmeans_silhouette, count: 4}]
streams:
  tdoa: {weight: 0.15}
