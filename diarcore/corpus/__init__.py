"""Corpora: many recordings with their references and UEMs, found without opening any audio."""

from diarcore.corpus.model import Corpus, Entry, Manifest
from diarcore.corpus.read import gather, read_corpus

__all__ = ["Corpus", "Entry", "Manifest", "gather", "read_corpus"]
