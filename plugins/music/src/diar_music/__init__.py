"""Music and noise detection, and its training."""

DIAR_API = 1
