import ast
import re
from pathlib import Path

import pytest

import scigraft

ROOT = Path(scigraft.__file__).parent
LAYERS = [
    {"errors", "files", "progress", "settings"},
    {"tables"},
    {"graph"},
    {"text", "stats", "neural"},
    {"methods"},
    {"model"},
    {"training"},
    {"workflows"},
    {"cli", "__main__", "__init__"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "scigraft":
            inner = node.module.split(".")[1:2]
            yield from inner or [alias.name for alias in node.names]


@pytest.mark.parametrize("part", sorted(DEPTH))
def test_imports_point_one_way(part):
    files = [*ROOT.glob(f"{part}.py"), *ROOT.glob(f"{part}/**/*.py")]
    used = {name for file in files for name in imported_by(file)} - {part}
    assert files
    assert {name for name in used if DEPTH[name] > DEPTH[part]} == set()
    assert part != "neural" or used <= LAYERS[0]


def test_every_public_name_loads():
    assert all(callable(getattr(scigraft, name)) for name in scigraft.__all__)


def test_the_docs_show_only_public_names():
    project = Path(__file__).parents[1]
    pages = "\n".join(
        page.read_text() for page in [project / "README.md", *project.glob("docs/*.md")]
    )
    examples = "\n".join(re.findall(r"```python\n(.*?)```", pages, re.DOTALL))
    imported = re.findall(r"\w+", " ".join(re.findall(r"from scigraft import (.*)", examples)))
    shown = {*imported, *re.findall(r"\bscigraft\.(\w+)", examples)}
    assert "train" in shown and shown <= set(scigraft.__all__)
