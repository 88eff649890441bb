# The broadcast baseline, with the log of the interpolated pitch beside the MFCCs. Needs pysptk.
extends: coralrom_baseline
streams:
  lif0: {gaussians: 1, weight: 0.15}
