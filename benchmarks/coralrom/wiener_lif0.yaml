extends: coralrom_lif0
filter: [wiener]
streams: {lif0: {weight: 0.05}}
