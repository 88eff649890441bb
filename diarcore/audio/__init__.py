"""Audio in: where a recording's files are, how they are decoded, and how the samples are read."""
