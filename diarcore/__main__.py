"""`python -m diarcore` is `diar`."""

from diarcore.cli import main

main()
