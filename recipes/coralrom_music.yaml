# coralrom_baseline, with music and noise taken out of the speech.
extends: coralrom_baseline
detect: [hybrid_vad, {use: music, insertion: 5}]
