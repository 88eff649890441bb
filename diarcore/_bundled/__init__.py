"""The first-party plugins and recipes. A wheel holds them here; in a checkout they are found where they live."""

from pathlib import Path

RECIPES = Path(__file__).with_name("recipes")

if not RECIPES.is_dir():
    _checkout = Path(__file__).parents[2]
    RECIPES = _checkout / "recipes"
    __path__.extend(str(folder) for folder in sorted(_checkout.glob("plugins/*/src")))
