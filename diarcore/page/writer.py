"""The page as a recipe's writer."""

WRITERS: list[type] = []
