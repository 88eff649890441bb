extends: coralrom_music
streams: {lf0: {weight: 0.05}}
