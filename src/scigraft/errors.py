"""The one error that users are meant to see."""

import importlib
from types import ModuleType


class ScigraftError(Exception):
    """A problem with the input or set-up. The message names the place, the cause and the fix."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ScigraftError(
            f"This needs {error.name}, which the '{extra}' extra installs. "
            f'In the scigraft checkout, run: pip install ".[{extra}]"'
        ) from error
