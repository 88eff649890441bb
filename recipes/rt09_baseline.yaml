# The thesis's baseline: MFCCs, and the delays from the reference microphone to each of the others.
align: [usable_channels, start_offsets]
filter: [wiener]
pairs: baseline
beamform: delay_and_sum
detect: [hybrid_vad]
streams:
  mfcc: {gaussians: 5}
  tdoa: {gaussians: 1, weight: 0.1, variance_floor: 0.0003, outliers: 0.1}
cluster:
  use: agglomerative
  initial_clusters: 16
  distance: delta_bic
  segmenter: {use: viterbi, min_duration_s: 2.5, transition_weight: 1/M}
refine: [own_microphones]  # not in the thesis; it changes nothing unless people have microphones of their own
score: {collar_s: 0.25}
