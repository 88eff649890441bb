"""Pitch and glottal source features."""

DIAR_API = 1
