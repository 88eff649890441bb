"""Write docs/components.md from the components' own options, as `diar list` shows them."""

import re
from pathlib import Path

from diarcore import Registry
from diarcore.catalogue import options_of, title
from diarcore.components import KINDS, Component
from diarcore.tables import markdown_text

PAGE = Path(__file__).parents[1] / "docs" / "components.md"
COMMAND = "python scripts/write_reference.py"

HEAD = f"""# Components

Every component that comes with `diar`, with its plugin and its options. `diar list` shows the same, and those of any
other plugin. [Recipes](recipes.md) says how to name them. `{COMMAND}` writes this page.
"""


def reference() -> str:
    registry = Registry()
    ours = {"core", *(folder.name for folder in (PAGE.parents[1] / "plugins").iterdir())}
    lines = [HEAD, " · ".join(f"[{title(kind)}](#{title(kind).lower().replace(' ', '-')})" for kind in KINDS)]
    for kind in KINDS:
        lines += ["", f"## {title(kind)}", "", _text(kind.summary())]
        for component in registry.components(kind).values():
            if (plugin := registry.plugin_of(component).split()[0]) in ours:
                lines += ["", f"### `{component.name}`", "", f"{_text(component.summary())} Plugin: {plugin}."]
                lines += _table(component)
    return "\n".join(lines) + "\n"


def _table(component: type[Component]) -> list[str]:
    rows = [
        f"| `{option.name}` | `{option.default}` | {_text(option.description)} |" for option in options_of(component)
    ]
    return ["", "| Option | Default | Meaning |", "|---|---|---|", *rows] if rows else []


def _text(text: str) -> str:
    """A docstring's only markup is its backticks."""
    return "".join(part if part.startswith("`") else markdown_text(part) for part in re.split("(`[^`]*`)", text))


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
