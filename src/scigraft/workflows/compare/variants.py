"""What is compared: methods with their settings, and controls."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from scigraft.errors import ScigraftError
from scigraft.files import StrPath
from scigraft.graph import Graph
from scigraft.methods import method_named
from scigraft.settings import configure
from scigraft.training import check_inputs
from scigraft.workflows.compare.design import Design

CONTROLS = ("majority", "names", "reader", "belief", "shuffled")
# The controls that are no method, with their names in a report.
SHORTCUTS = {"majority": "majority label", "reader": "reader alone", "belief": "belief alone"}

# A colon starts a setting only before NAME=, so a value may hold one, as C:\graphs does.
_SETTING = re.compile(r":(?=\w+=)")


@dataclass(frozen=True)
class Variant:
    """Two variants are equal when they would train the same model."""

    name: str = field(compare=False)
    method: str
    settings: dict[str, Any] = field(default_factory=dict)
    graph: Graph | None = None
    base: Path | None = None
    shuffled: bool = False
    is_control: bool = field(default=False, compare=False)

    @property
    def uses_graph(self) -> bool:
        return self.graph is not None or self.base is not None

    def on_shuffled_graph(self) -> "Variant":
        return replace(self, name=f"{self.name}, shuffled graph", shuffled=True, is_control=True)


@dataclass(frozen=True)
class _Switches:
    shuffled: bool = False


def variants_of(
    design: Design,
    methods: str | Sequence[str],
    controls: str | Sequence[str] | None,
    graph: Graph | StrPath | None,
    base: StrPath | None,
    shared: Mapping[str, Any],
) -> list[Variant]:
    """The methods, each followed by its shuffled control, and then the other controls."""
    shared = {name: value for name, value in shared.items() if value is not None}
    open_graph = cache(Graph.load)
    chosen = []
    for spec in _listed(methods):
        name, own = _parse(spec)
        method = method_named(name)
        folder = own.pop("from", base if method.takes_base else None) or None
        source = own.pop("graph", None if method.graph_use == "none" else graph) or None
        # A base brings its own encoder.
        takes = {f.name for f in fields(method.Settings) if not (folder and f.name == "encoder")}
        check_inputs(name, design.kind, source is not None, folder is not None)
        shuffled = configure(_Switches, {"shuffled": own.pop("shuffled", None)}).shuffled
        changes = {key: value for key, value in shared.items() if key in takes} | own
        settings: Any = configure(method.Settings, changes, method.presets, f"The method {name}")
        variant = Variant(
            spec,
            name,
            asdict(settings),
            None if source is None or method.graph_use == "none" else open_graph(source),
            None if folder is None else Path(folder).expanduser(),
            shuffled,
            is_control=shuffled,
        )
        if shuffled and variant.graph is None:
            raise ScigraftError(f"{spec} has no graph to shuffle.")
        chosen.append(variant)
    _check_all_is_used(chosen, base, shared)
    return _with_controls(chosen, _controls(controls, design))


def _listed(items: str | Sequence[str]) -> list[str]:
    items = items.split(",") if isinstance(items, str) else items
    return list(dict.fromkeys(filter(None, map(str.strip, items))))


def _parse(spec: str) -> tuple[str, dict[str, Any]]:
    name, *settings = _SETTING.split(spec)
    if not name.isidentifier():
        raise ScigraftError(
            f"Cannot read the method '{spec}'. Put commas between methods and a colon before each "
            "setting, as in: text,eki:events=5:epochs=2"
        )
    return name, dict(setting.split("=", 1) for setting in settings)


def _check_all_is_used(
    chosen: list[Variant], base: StrPath | None, shared: Mapping[str, Any]
) -> None:
    if not chosen:
        raise ScigraftError("Name a method or more, as in: --methods graft,text")
    if base is not None and not any(variant.base for variant in chosen):
        raise ScigraftError("None of these methods has a pre-trained base. Leave out --from.")
    for name in shared:
        if not any(name in variant.settings for variant in chosen):
            raise ScigraftError(f"None of these methods has the setting '{name}'.")


def _controls(wanted: str | Sequence[str] | None, design: Design) -> list[str]:
    def filled(column: str) -> bool:
        return column in design.rows.columns and design.rows[column].n_unique() > 1

    needs = {"names": "source", "reader": "reader", "belief": "belief"}
    possible = [name for name in CONTROLS if name not in needs or filled(needs[name])]
    if wanted is None:
        return possible
    names = [name for name in _listed(wanted) if name != "none"]
    for name in names:
        if name not in possible:
            raise ScigraftError(
                f"There is no control '{name}' for {design.name}. "
                f"Choose from: {', '.join(possible)}, none."
            )
    return names


def _with_controls(chosen: list[Variant], controls: list[str]) -> list[Variant]:
    variants = []
    for variant in chosen:
        variants.append(variant)
        control = variant.on_shuffled_graph()
        if "shuffled" in controls and variant.graph and control not in chosen:
            variants.append(control)
    if "names" in controls:
        settings = asdict(method_named("lexical").Settings(sentence=False))
        variants.append(Variant("names alone", "lexical", settings, is_control=True))
    shortcuts = (name for name in SHORTCUTS if name in controls)
    return variants + [Variant(SHORTCUTS[name], name, is_control=True) for name in shortcuts]
