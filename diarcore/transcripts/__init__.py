"""Transcripts from speech recognizers, and putting speakers on them."""
