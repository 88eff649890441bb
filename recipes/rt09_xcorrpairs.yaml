# The thesis's main system: MFCCs, and the delays of the four pairs of microphones that agree best.
extends: rt09_baseline
pairs: {use: xcorr_pairs, count: 4}
streams:
  tdoa: {weight: 0.15}
