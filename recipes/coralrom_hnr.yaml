# Music detection, with the glottal source's harmonics-to-noise ratios beside the MFCCs. Needs pysptk.
extends: coralrom_music
streams:
  hnr: {gaussians: 2, weight: 0.1, variance_floor: 0.01}
