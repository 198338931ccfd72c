"""INDRA statements: one row for each piece of evidence and pair of agents."""

from collections.abc import Callable, Iterator
from itertools import combinations
from math import prod
from typing import Any

import polars as pl

from scigraft.tables.cells import cell_text, species_name
from scigraft.tables.columns import UNLABELLED_CLAIM
from scigraft.tables.limits import MAX_MEMBERS
from scigraft.tables.part import Part, row_frames
from scigraft.tables.relations import INTERACTIONS, MODIFICATIONS, POLARITIES, relation_of
from scigraft.tables.tally import Tally

Json = dict[str, Any]
Row = tuple[str, ...]

_AGENT_FIELDS = {
    **dict.fromkeys(MODIFICATIONS, ("enz", "sub")),
    **dict.fromkeys((f"De{name.lower()}" for name in MODIFICATIONS), ("enz", "sub")),
    **dict.fromkeys(("Activation", "GtpActivation", "Inhibition", "Influence"), ("subj", "obj")),
    **dict.fromkeys(("IncreaseAmount", "DecreaseAmount"), ("subj", "obj")),
    "Gef": ("gef", "ras"),
    "Gap": ("gap", "ras"),
}
_WITHOUT_A_PAIR = ("ActiveForm", "HasActivity", "Translocation", "Event", "Migration")
_STATEMENT_KEYS = {"enz", "sub", "subj", "obj", "members", "agent", "gef", "gap", "ras", "concept"}
_NAMESPACES = (
    "FPLX", "UPPRO", "HGNC", "UP", "CHEBI", "GO", "MESH", "MIRBASE", "DOID", "HP", "EFO",
)  # fmt: skip
_BLANK = ("", "", "", "")
_NOTHING: Json = {}


class _NoRowsError(Exception):
    """A sound statement that makes no claim about a pair."""


class _UnreadableError(Exception):
    pass


def is_statement(item: Any) -> bool:
    return (
        isinstance(item, dict)
        and isinstance(item.get("type"), str)
        and (
            isinstance(item.get("evidence"), list)
            or any(isinstance(item.get(key), dict | list) for key in _STATEMENT_KEYS)
        )
        and "target" not in item
    )


def statements_part(name: str, unit: str, items: Callable[[], Iterator[tuple[Any, Any]]]) -> Part:
    def read(tally: Tally) -> Iterator[tuple[Any, list[Row], list[Any]]]:
        for place, statement in items():
            try:
                yield statement, *_rows(statement, place if unit == "key" else "")
                continue
            except _NoRowsError as reason:
                count = len(statement.get("evidence") or "1")
                tally.skip(str(reason), f"{name}, {unit} {place}", count)
            except _UnreadableError as reason:
                tally.fault(str(reason), f"{name}, {unit} {place}")
            except (AttributeError, LookupError, TypeError):
                tally.fault("a field of the wrong type", f"{name}, {unit} {place}")
            if not isinstance(statement, ValueError):
                yield statement, [], []

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        return row_frames((row for _, rows, _ in read(tally) for row in rows), UNLABELLED_CLAIM)

    def statements() -> Iterator[tuple[Any, list[Any]]]:
        return ((statement, evidences) for statement, _, evidences in read(Tally()))

    return Part(name, UNLABELLED_CLAIM, frames, statements=statements)


def _rows(statement: Any, key: str) -> tuple[list[Row], list[Any]]:
    """A statement's rows, and the evidence that each came from."""
    if not isinstance(statement, dict) or "type" not in statement:
        broken = isinstance(statement, ValueError)
        raise _UnreadableError("not valid JSON" if broken else "not a statement")
    kind = statement["type"]
    agents, pairs = _agents_and_pairs(kind, statement)
    relation = relation_of(kind)
    statement_hash = cell_text(statement.get("matches_hash", key))
    belief = cell_text(statement.get("belief"))
    site = cell_text(statement.get("residue")) + cell_text(statement.get("position"))
    described = [_describe(agent) if agent else _BLANK for agent in agents]
    rows, evidences = [], []
    for evidence in statement.get("evidence") or [None]:
        get = (evidence or _NOTHING).get
        text = cell_text(get("text"))
        paper = cell_text(get("pmid")) or _other_paper_id(get("text_refs") or _NOTHING)
        words = _words((get("annotations") or _NOTHING).get("agents") or _NOTHING, kind, described)
        flags = get("epistemics") or _NOTHING
        direct = flags.get("direct") if relation.direct is None else relation.direct
        doubts = [flag for flag in ("negated", "hypothesis") if flags.get(flag)]
        context = _context(found) if (found := get("context")) else _BLANK
        reader, evidence_hash = cell_text(get("source_api")), cell_text(get("source_hash"))
        for first, second, sign in pairs:
            source, source_id, source_word, source_state = described[first]
            target, target_id, target_word, target_state = described[second]
            detail = site
            if source_state or target_state or doubts:
                detail = "; ".join(filter(None, (site, source_state, target_state, *doubts)))
            rows.append((
                source, kind, target, text, paper,
                cell_text(words[first]) or (source_word if source_word in text else ""),
                cell_text(words[second]) or (target_word if target_word in text else ""),
                reader, statement_hash, evidence_hash, source_id, target_id, detail, belief,
                *context, POLARITIES[sign], INTERACTIONS.get(direct, ""),
            ))  # fmt: skip
            evidences.append(evidence)
    return rows, evidences


def _agents_and_pairs(kind: str, statement: Json) -> tuple[list[Any], list[tuple[int, int, int]]]:
    """The agents in INDRA's order, and each pair of their positions with its sign."""
    get, sign = statement.get, relation_of(kind).sign
    if kind in _AGENT_FIELDS:
        agents = [get(name) for name in _AGENT_FIELDS[kind]]
        pairs = [(0, 1, _overall_sign(agents) if kind == "Influence" else sign)]
    elif kind in ("Complex", "Association"):
        agents = get("members") or []
        if len(agents) > MAX_MEMBERS:
            raise _UnreadableError(f"more than the limit of {MAX_MEMBERS} members")
        sign = _overall_sign(agents) if kind == "Association" else 0
        pairs = [(first, second, sign) for first, second in combinations(range(len(agents)), 2)]
    elif kind == "Conversion":
        used, made = get("obj_from") or [], get("obj_to") or []
        agents = [get("subj"), *used, *made]
        pairs = [(0, place, -1 if place <= len(used) else 1) for place in range(1, len(agents))]
    elif kind in ("Autophosphorylation", "Transphosphorylation"):
        agents, pairs = [get("enz")], [(0, 0, sign)]
        partners = (get("enz") or {}).get("bound_conditions")
        if kind == "Transphosphorylation" and partners:
            agents, pairs = [get("enz"), partners[0]["agent"]], [(0, 1, sign)]
    elif kind in _WITHOUT_A_PAIR:
        raise _NoRowsError(f"{kind} has no pair of agents")
    else:
        raise _UnreadableError("an unknown type of statement")
    agents = [agent and agent.get("concept", agent) for agent in agents]
    pairs = [pair for pair in pairs if agents[pair[0]] and agents[pair[1]]]
    if not pairs:
        raise _NoRowsError("an agent is missing")
    return agents, pairs


def _words(raw: Json, kind: str, described: list[tuple[str, str, str, str]]) -> list[Any]:
    """Each agent's words in the sentence. Lists of agents give theirs in an order of their own."""
    words = raw.get("raw_text") or []
    if len(words) != len(described):
        return [None] * len(described)
    if kind in _AGENT_FIELDS:
        return words
    groundings = raw.get("raw_grounding") or [None] * len(words)
    owners = {}
    for word, refs in zip(words, groundings, strict=False):
        owners[cell_text(word).lower()] = owners[_grounding(refs or _NOTHING)] = word
    found = []
    for name, grounding, usual, _ in described:
        keys = filter(None, (grounding, usual.lower(), name.lower()))
        found.append(next((owners[key] for key in keys if key in owners), None))
    rest = (word for word in words if word not in found)
    return [word or next(rest, None) for word in found]


def _overall_sign(events: list[Any]) -> int:
    signs = [((event or {}).get("delta") or {}).get("polarity") for event in events]
    return prod(filter(None, signs)) if any(signs) else 0


def _describe(agent: Json) -> tuple[str, str, str, str]:
    """An agent's name, grounding, usual mention and conditions."""
    name, refs = cell_text(agent.get("name")), agent.get("db_refs") or _NOTHING
    if not name:
        raise _UnreadableError("an agent has no name")
    state = _conditions(agent) if len(agent) > 2 else ""
    return name, _grounding(refs), cell_text(refs.get("TEXT")), state and f"{name}: {state}"


def _grounding(refs: Json) -> str:
    for namespace in (*_NAMESPACES, *refs):
        if (value := refs.get(namespace)) and not namespace.startswith("TEXT"):
            while isinstance(value, list | tuple):  # Scored groundings come best first.
                value = value[0]
            value = cell_text(value)
            return value if value.startswith(f"{namespace}:") else f"{namespace}:{value}"
    return ""


def _conditions(agent: Json) -> str:
    def spell(condition: Json, *keys: str) -> str:
        return "".join(cell_text(condition.get(key)) for key in keys)

    states = [
        f"{'' if mod.get('is_modified', True) else 'no '}{spell(mod, 'mod_type')} "
        + spell(mod, "residue", "position")
        for mod in agent.get("mods") or ()
    ]
    states += [
        spell(m, "residue_from", "position", "residue_to") for m in agent.get("mutations") or ()
    ]
    states += [
        f"{'' if bound.get('is_bound', True) else 'not '}bound to {spell(bound['agent'], 'name')}"
        for bound in agent.get("bound_conditions") or ()
    ]
    if activity := agent.get("activity"):
        states.append("active" if activity.get("is_active", True) else "inactive")
    if agent.get("location"):
        states.append(f"in {spell(agent, 'location')}")
    return ", ".join(state.strip() for state in states)


def _other_paper_id(refs: Json) -> str:
    return cell_text(refs.get("PMID") or refs.get("PMCID") or refs.get("DOI"))


def _context(context: Json) -> Row:
    def name(key: str) -> str:
        value = context.get(key) or _NOTHING
        if not isinstance(value, dict):
            return cell_text(value)
        refs = value.get("db_refs") or _NOTHING
        # A taxon often has no name, so its number comes first: one species is one label.
        return cell_text(refs.get("TAXONOMY") or value.get("name")) or _grounding(refs)

    return species_name(name("species")), name("cell_line"), name("disease"), name("location")
