"""Reading the JSON file of a model that `diar train` fitted."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)


def read_fitted(path: Path, model: type[M], *, name: str, key: str, format_version: int) -> M:
    """As `diar train <name>` writes it, up to that format. Only such a file has `key`.

    Raises ValueError, so that a recipe can say where the file was named.
    """
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON. A model is the {name}.json that `diar train {name}` writes") from error
    if not isinstance(data, dict) or key not in data or not isinstance(data.get("format_version"), int):
        article = "an" if name[0] in "aeiou" else "a"
        raise ValueError(f"{path} is not {article} {name} model, as `diar train {name}` writes it")
    if data["format_version"] > format_version:
        raise ValueError(f"{path} has format {data['format_version']}, from a later release. Upgrade diar")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{path} is damaged ({'.'.join(map(str, first['loc']))}: {first['msg']})") from error
