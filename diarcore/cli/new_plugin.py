"""`diar new-plugin`."""


def new_plugin() -> None:
    """Start a plugin."""
    raise NotImplementedError
