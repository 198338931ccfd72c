import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or JSON to a file of this name."""

    def write(name, content, encoding="utf-8"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def statements():
    """Two INDRA statements with three pieces of evidence, which make five rows."""
    return [
        {
            "type": "Phosphorylation",
            "enz": {
                "name": "MAP2K1",
                "db_refs": {"UP": "Q02750", "HGNC": "6840", "TEXT": "MEK1"},
                "mutations": [{"residue_from": "S", "position": "218", "residue_to": "D"}],
            },
            "sub": {"name": "MAPK1", "db_refs": {"TEXT": "ERK2"}},
            "residue": "T",
            "position": "185",
            "belief": 0.9145194475081968,
            "matches_hash": "-27880565040410289",
            "evidence": [
                {
                    "source_api": "reach",
                    "pmid": "11",
                    "text": "Mek-1 phosphorylates Erk-2 [XREF_BIBR].",
                    "annotations": {"agents": {"raw_text": ["Mek-1", "Erk-2"]}},
                    "epistemics": {"direct": True},
                    "context": {
                        "type": "bio",
                        "species": {"name": None, "db_refs": {"TAXONOMY": "9606"}},
                        "cell_line": {"name": "our own clone 7b", "db_refs": {}},
                    },
                    "source_hash": -9223372036854775808,
                },
                {"source_api": "hprd", "text_refs": {"PMID": "12"}, "source_hash": 2},
            ],
        },
        {
            "type": "Complex",
            "members": [{"name": name, "db_refs": {}} for name in ("A", "B", "C")],
            "matches_hash": "7",
            "evidence": [{"source_api": "sparser", "text": "A, B and C bind.", "source_hash": 3}],
        },
    ]
