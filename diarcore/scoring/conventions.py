"""The choices behind a score, in words, so that a figure never travels without them."""

from .result import Score

_EXTENT = "from the first to the last reference label"


def conventions(pooled: Score, *, collar_s: float, skip_overlap: bool) -> dict[str, str]:
    with_uem, without_uem = pooled.n_recordings_with_uem, pooled.n_recordings - pooled.n_recordings_with_uem
    if not with_uem:
        region = f"no UEM, so {_EXTENT}"
    elif without_uem:
        region = f"the UEM for {with_uem} of {pooled.n_recordings} recordings; otherwise {_EXTENT}"
    else:
        region = "the UEM"
    return {
        "region": region,
        "collar": f"{collar_s:g} s on each side of every reference boundary" if collar_s else "none (0 s)",
        "overlap": "not scored" if skip_overlap else "scored",
        "mapping": "one to one, by most shared time in the region, as in NIST md-eval",
        "jer": "no collar, overlap scored, its own mapping, mean of reference speakers",
        "band": "95%, 1.96 sqrt(e(100-e)/n), n = 10 ms frames of scored speaker time",
        "pooling": "times and counts are added before dividing",
    }
