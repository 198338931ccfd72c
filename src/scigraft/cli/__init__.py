"""The command line. It parses arguments and calls the library, which it imports only on use."""

import importlib
import pkgutil

from scigraft.cli.app import app, main

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["app", "main"]
