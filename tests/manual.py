"""A page of the manual as the bash script that a reader follows. `python tests/manual.py PAGE` prints it.

A block whose first line is `# FILE` is saved as that file. Other Python is run, other recipes are loaded, and commands
are typed.
"""

import re
import shlex
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]

FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"# ([\w./-]+\.(?:py|toml|yaml))\n")
COMMAND = re.compile(r"^ *(?:\w+=\S+ |.*(?:&&|\bdo|\|) )?(?:diar|pip|pytest|python3?) |^\w+=", re.MULTILINE)
PYTHON, RECIPE = ".block.py", ".block.yaml"
LOAD = f"import diarcore\ndiarcore.load_recipe('{RECIPE}')\n"


def blocks(page):
    """The language and the text of each."""
    found = FENCE.findall(page.read_text("utf-8"))
    return [(language, re.sub(f"(?m)^{indent}", "", text)) for indent, language, text in found]


def example(name):
    """The first Python on that page, run as a module."""
    module = ModuleType("example")
    exec(next(text for language, text in blocks(DOCS / name) if language == "python"), vars(module))
    return module


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def script(page):
    def save(name, text):
        return f"cat > {shlex.quote(name)} <<'END_OF_BLOCK'\n{text}END_OF_BLOCK\n"

    def python(text):
        return f"{save(PYTHON, text)}python {PYTHON}\n"

    parts = []
    for language, text in blocks(page):
        if named := FILE.match(text):
            parts.append(save(named[1], text))
        elif language == "python":
            parts.append(python(text))
        elif language == "yaml" and re.search("(?m)^extends:", text):
            parts.append(save(RECIPE, text) + python(LOAD))
        elif language in ("bash", "sh", "shell") or (not language and COMMAND.search(text)):
            parts.append(text)
    return "".join(parts)


if __name__ == "__main__":
    print(script(Path(sys.argv[1])), end="")
