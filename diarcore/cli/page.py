"""`diar report`."""


def report() -> None:
    """Make a page that shows a result."""
    raise NotImplementedError
