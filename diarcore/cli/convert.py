"""`diar convert`."""


def convert() -> None:
    """Write a result in other formats."""
    raise NotImplementedError
