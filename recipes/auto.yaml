# The default: overlap labelled, short turns kept and the speakers counted, by voice and by place.
align: [usable_channels, hissing_channels, start_offsets, clocks]
beamform: mix
detect: [neural_vad]
features:
  voices: {fallback: builtin_voices}
  sketch: {}
cluster: voice_and_place
refine: [spatial_activity]
