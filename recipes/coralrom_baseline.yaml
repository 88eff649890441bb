# The thesis's baseline for one channel of broadcast speech: MFCCs alone, with no Wiener filter.
align: [usable_channels, start_offsets]
beamform: delay_and_sum
detect: [hybrid_vad]
streams:
  mfcc: {gaussians: 5}
cluster:
  use: agglomerative
  initial_clusters: 16
  distance: delta_bic
  segmenter: {use: viterbi, min_duration_s: 2.5, transition_weight: 1/M}
score: {collar_s: 0.25}
