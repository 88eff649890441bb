# What the thesis left undone: pairs chosen per meeting, overlap detected and labelled, and a last pass for short turns.
extends: rt09_baseline
align: [usable_channels, hissing_channels, start_offsets, clocks]
pairs: distinct_pairs
detect: [{use: hybrid_vad, bridge_s: 0.8}, overlap]
streams:
  tdoa: {weight: 0.2}
cluster:
  last_pass: {use: viterbi, min_duration_s: 0.8, transition_weight: 0.0001, across_pauses: false}
refine: [own_microphones, second_speaker]
