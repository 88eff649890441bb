# Music detection, with the glottal source's harmonics and the pitch beside the MFCCs. Needs pysptk.
extends: coralrom_music
features:
  harmonics: {join: lif0}
streams:
  harmonics: {gaussians: 5, weight: 0.2, variance_floor: 0.01}
