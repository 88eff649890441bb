"""The writers of other programs' formats."""

WRITERS: list[type] = []
