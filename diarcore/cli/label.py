"""`diar label`."""


def label() -> None:
    """Put speakers on a transcript."""
    raise NotImplementedError
