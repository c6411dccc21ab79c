"""Reads a TOML file into its schema, and words the errors."""

import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from bitwing.airframe.fields import KeyProblem, Section, needs
from bitwing.airframe.schema import FORMAT, Airframe
from bitwing.errors import InputError
from bitwing.userfiles import read_text

BUNDLED_FOLDER = Path(__file__).with_name("bundled")
BUNDLED = ("micro-quad", "quad", "five-inch", "glider", "two-metre", "dlg", "flying-wing")
MAX_MEGABYTES = 1

Schema = TypeVar("Schema", bound=Section)


def load_airframe(name_or_path: str | Path) -> Airframe:
    """A bundled airframe by name, or the airframe in a TOML file."""
    path = Path(name_or_path)
    if isinstance(name_or_path, str) and not path.is_file():
        if name_or_path.lower() in BUNDLED:
            path = BUNDLED_FOLDER / f"{name_or_path.lower()}.toml"
        elif not path.exists():
            raise InputError(f"{path} is neither a file nor one of {', '.join(BUNDLED)}")
    return read_toml(path, Airframe)


def read_toml(path: Path, schema: type[Schema]) -> Schema:
    """The file, checked against the schema. Raises `InputError`, which names the key at fault."""
    return parse_toml(read_text(path, MAX_MEGABYTES), path, schema)


def parse_toml(text: str, path: Path, schema: type[Schema]) -> Schema:
    """The text as it would load from this path."""
    try:
        table = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    version = next((value for key, value in table.items() if key.lower() == "format"), None)
    if version is None:
        raise InputError(f"{path}: the first key must be `format = {FORMAT}`")
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path} has format {version}, which needs a later release of bitwing")
    try:
        return schema.model_validate(table, context=path.parent)
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {_describe(e)}" for e in error.errors())) from None


def _describe(error: Mapping[str, Any]) -> str:
    # Pydantic counts from zero, and adds the tag of the form that a key took.
    steps = [step for step in error["loc"] if step not in ("<name>", "<table>")]
    *tables, last = [str(step + 1 if isinstance(step, int) else step) for step in steps] or [""]
    cause = error.get("ctx", {}).get("error")
    if cause and not isinstance(cause, KeyProblem):
        tables = [*tables, last]
        text = str(cause)
    elif error["type"] == "missing":
        text = needs(last)
    else:
        text = str(cause or f"{last}: {error['msg']}")
    return f"[{'.'.join(tables)}] {text}" if any(tables) else text
