extends: wiener_lif0.yaml
detect: [hybrid_vad, {use: music, insertion: 5}]
