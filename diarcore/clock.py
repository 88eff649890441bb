"""Times as people read them."""


def clock(seconds: float, *, full: bool = False) -> str:
    """To the nearest second: 2:05 or 1:02:05; with `full`, 00:02:05."""
    minutes, rest = divmod(round(seconds), 60)
    if full or minutes >= 60:
        return f"{minutes // 60:0{1 + full}}:{minutes % 60:02}:{rest:02}"
    return f"{minutes}:{rest:02}"
