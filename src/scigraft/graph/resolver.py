"""From the ways people write an entity to one node, and from a node to the ways they write it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache

import polars as pl

from scigraft.graph.entities import GENE, Entity, loosen, parse_entity

ABSENT = -1
ALIAS_SCHEMA = {"name": pl.String, "alias": pl.String}


def _grouped(keys: Iterable[str], values: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        groups[key].append(value)
    return dict(groups)


class Synonyms:
    """An alias table, looked up in both directions."""

    def __init__(self, aliases: pl.DataFrame | None = None) -> None:
        self.table = pl.DataFrame(schema=ALIAS_SCHEMA) if aliases is None else aliases

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names, aliases = self.table["name"].to_list(), self.table["alias"].to_list()
        return _grouped(map(str.casefold, names), aliases)

    @cached_property
    def _by_alias(self) -> dict[str, list[str]]:
        names = self.table["name"].unique(maintain_order=True).to_list()
        spellings = self.table["alias"].to_list() + names
        return _grouped(map(loosen, spellings), self.table["name"].to_list() + names)

    def owners(self, alias: str) -> set[str]:
        """The names that go by this spelling."""
        return set(self._by_alias.get(loosen(alias), ()))

    def aliases(self, name: str) -> list[str]:
        return self._by_name.get(name.casefold(), [])

    def standard(self, entity: Entity) -> Entity:
        """The entity under its standard name. An alias that two names share is left as it is."""
        if entity.name.casefold() in self._by_name:
            return entity
        # Gene aliases collide with much else: ATP is one.
        if entity.kind not in ("", GENE) and ":" not in entity.name:
            return entity
        owners = self.owners(entity.name)
        return replace(entity, name=owners.pop()) if len(owners) == 1 else entity


class Resolver:
    """Finds the node that a text names. A name that could be two nodes is not guessed."""

    def __init__(self, nodes: pl.DataFrame, synonyms: Synonyms) -> None:
        self._nodes = nodes
        self._synonyms = synonyms
        self._numbers = {node: number for number, node in enumerate(nodes["id"].to_list())}
        self.resolve = lru_cache(maxsize=1 << 16)(self._resolve)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return _grouped(map(loosen, self._nodes["name"].to_list()), self._nodes["id"].to_list())

    def candidates(self, text: str) -> list[int]:
        """Every node that the text could name."""
        entity = self._synonyms.standard(parse_entity(text))
        if entity.id in self._numbers:
            return [self._numbers[entity.id]]
        names = [entity.name]
        if entity.kind in ("", GENE) and loosen(entity.name) not in self._by_name:
            names = sorted(self._synonyms.owners(entity.name))
        found = [node for name in names for node in self._by_name.get(loosen(name), ())]
        numbers = [self._numbers[node] for node in found]
        numbers = [n for n in numbers if not entity.kind or self._kind(n) in ("", entity.kind)]
        exact = [n for n in numbers if self._name(n).casefold() == entity.name.casefold()]
        # One present owner of a shared alias is still a guess.
        return exact or (numbers if len(names) == 1 or len(numbers) > 1 else [])

    def _kind(self, number: int) -> str:
        return self._nodes["kind"][number]

    def _name(self, number: int) -> str:
        return self._nodes["name"][number]

    def _resolve(self, text: str) -> int:
        candidates = self.candidates(text)
        return candidates[0] if len(candidates) == 1 else ABSENT


def pair_keys(rows: pl.DataFrame, synonyms: Synonyms | None = None) -> pl.Series:
    """One text for each claim's two entities, whichever comes first."""
    source, target = (entity_keys(rows[end], synonyms) for end in ("source", "target"))
    return pl.select(
        pl.concat_str(
            pl.min_horizontal(source, target), pl.max_horizontal(source, target), separator="\t"
        )
    ).to_series()


def entity_keys(texts: pl.Series, synonyms: Synonyms | None = None) -> pl.Series:
    """A spelling-free key for each entity, which needs no graph."""
    standard = (synonyms or Synonyms()).standard
    keys = {text: loosen(standard(parse_entity(text)).name) for text in texts.unique().to_list()}
    return pl.Series(texts.name, [keys[text] for text in texts.to_list()], pl.String)
