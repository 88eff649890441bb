"""One HTML file from the template, the styles, the scripts and the data."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from diarcore.result import Result

from .data import page_data
from .material import Material

WEB = Path(__file__).with_name("web")
STYLES = ("page.css", "timeline.css")
# They share one scope, and each may use those before it.
SCRIPTS = ("base", "spans", "rttm", "speakers", "player", "view", "lanes", "timeline", "overview", "gestures")
PANELS = ("summary", "table", "sound", "transcript", "main")
COLLARS_S = (0.0, 0.25)  # `diar score`'s default, and NIST's
DATA = '<script id="data" type="application/json">'
CHUNK = 3 << 18  # bytes of embedded audio in each element


def render(
    result: Result, material: Material, folder: Path, collars_s: Sequence[float] = COLLARS_S, sound: bytes = b""
) -> str:
    """The page that goes in `folder`. With `sound`, a WebM file on the result's clock, it links no audio."""
    data = page_data(result, material._replace(audio=()) if sound else material, folder, collars_s)
    style = "".join(map(_read, STYLES))
    script = '"use strict";\n' + "".join(_read(f"{name}.js") for name in (*SCRIPTS, *PANELS))
    chunks = (base64.b64encode(sound[at : at + CHUNK]).decode() for at in range(0, len(sound), CHUNK))
    parts = {
        "policy": (
            f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
            "media-src 'self' file: blob:; base-uri 'none'; form-action 'none'"
        ),
        "style": f"<style>{style}</style>",
        "data": DATA + json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c") + "</script>",
        "sound": "".join(f'<script class="sound" type="text/plain">{chunk}</script>\n' for chunk in chunks),
        "script": f"<script>{script}</script>",
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], _read("page.html"))


def data_in(page: str) -> Any:
    """Raises ValueError unless `render` made the page."""
    return json.loads(page.partition(DATA)[2].partition("</script>")[0])


def _read(name: str) -> str:
    return (WEB / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
