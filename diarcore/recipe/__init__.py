"""Recipes: YAML that names components and their options, checked whole before any audio is opened."""

from diarcore.recipe.load import load_recipe
from diarcore.recipe.schema import Recipe

__all__ = ["Recipe", "load_recipe"]
