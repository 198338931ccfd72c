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
            f"This needs {error.name}. Install scigraft with its '{extra}' extra, "
            f"or run: pip install {_packages_of(extra)}"
        ) from error


def _packages_of(extra: str) -> str:
    """Naming these works wherever scigraft came from: a checkout, a wheel or a git address."""
    from importlib.metadata import requires

    marked = (line.partition(";") for line in requires("scigraft") or [])
    return " ".join(f'"{package.strip()}"' for package, _, marker in marked if extra in marker)
