"""The command line. It parses arguments and calls the library, which it imports only on use."""

import importlib

from scigraft.cli.app import app, main

# Each module adds its commands when imported, and --help lists them in this order.
for _module in (
    "demo check review train predict convert compare distill pretrain pairs probe data "
    "graph extract graph_embed"
).split():
    importlib.import_module(f"{__name__}.{_module}")

__all__ = ["app", "main"]
