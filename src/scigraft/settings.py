"""A dataclass of settings, filled from a preset and the user's changes."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, TypeVar

from scigraft.errors import ScigraftError

T = TypeVar("T")

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number"}


def configure(
    settings: type[T],
    changes: Mapping[str, Any],
    presets: Mapping[str, Mapping[str, Any]] | None = None,
    owner: str = "This command",
) -> T:
    """Apply `changes`, which may name a preset and may hold text. None changes nothing."""
    changes = {name: value for name, value in changes.items() if value is not None}
    presets = {"small": {}, **(presets or {})}
    preset = changes.pop("preset", "small")
    if preset not in presets:
        raise ScigraftError(f"{owner} has no preset '{preset}', only: {', '.join(presets)}.")
    defaults = asdict(settings())  # type: ignore[call-overload]
    if unknown := [name for name in changes if name not in defaults]:
        known = ", ".join(defaults) or "none"
        raise ScigraftError(f"{owner} has no setting '{unknown[0]}'. Its settings are: {known}.")
    typed = {name: _typed(name, value, defaults[name]) for name, value in changes.items()}
    return settings(**{**presets[preset], **typed})


def _typed(name: str, value: Any, default: Any) -> Any:
    kind = type(default)
    try:
        typed = _TRUTH[str(value).lower()] if kind is bool else kind(str(value))
    except (KeyError, ValueError):
        raise ScigraftError(f"{name} must be {_WANTED[kind]}, not '{value}'.") from None
    # No setting is negative, and those that size something cannot be nought.
    sizes = ("size", "tokens", "width", "heads", "dimensions", "length")
    least = 1 if name.endswith(sizes) and default else 0
    if kind in (int, float) and not least <= typed < math.inf:
        raise ScigraftError(f"{name} must be at least {least}, not '{value}'.")
    return typed
