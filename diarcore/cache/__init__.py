"""The stage cache: what a run computed, for later runs with the same audio, settings and code."""

from diarcore.cache.layers import Cache

__all__ = ["Cache"]
