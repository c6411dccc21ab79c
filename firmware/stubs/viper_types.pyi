"""Viper's built-in types, for the type checker."""

from typing import Any, TypeAlias

ptr8: TypeAlias = Any
ptr32: TypeAlias = Any
uint: TypeAlias = int
