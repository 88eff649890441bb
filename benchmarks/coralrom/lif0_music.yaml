extends: coralrom_lif0
detect: [hybrid_vad, {use: music, insertion: 5}]
