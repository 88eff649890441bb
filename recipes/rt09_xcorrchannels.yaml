# XCorr-Channels: the pairs among the three microphones that agree best with the others.
extends: rt09_baseline
pairs: {use: xcorr_channels, count: 3}
streams:
  tdoa: {weight: 0.2}
