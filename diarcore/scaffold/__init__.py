"""A new plugin, ready to install and test: what `diar new-plugin` writes."""

from diarcore.scaffold.kinds import STARTERS, starter_for
from diarcore.scaffold.package import Package, write_package

__all__ = ["STARTERS", "Package", "starter_for", "write_package"]
