"""Label files: RTTM says who spoke when, and UEM says which times are scored."""

from .ids import safe_id
from .rttm import Labels, format_rttm, read_rttm
from .uem import find_uem, format_uem, read_uem

__all__ = ["Labels", "find_uem", "format_rttm", "format_uem", "read_rttm", "read_uem", "safe_id"]
