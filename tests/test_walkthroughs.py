"""Run the commands of the walk-throughs, on small made-up files."""

import json
import re
import shlex
from pathlib import Path

import polars as pl
import pytest

import scigraft
from scigraft.tables import read_raw
from scigraft.workflows import datasets

DOCS = Path(__file__).parents[1] / "docs"
SPECIES = [{"species": {"name": "human"}}, {"species": {"name": "mouse"}}, {}]


@pytest.fixture
def follow(cli, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCIGRAFT_CACHE", str(tmp_path / "cache"))
    encoder = ["--encoder", tiny_encoder]
    one_pass = [*encoder, "--epochs", 1]
    quicker = {"check": encoder, "train": one_pass, "compare": one_pass}

    def follow(page):
        blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
        for line in "".join(blocks).splitlines():
            _, *arguments = shlex.split(line)
            ran = cli(*arguments, *quicker.get(arguments[0], []))
            assert ran.code == 0, f"{line}\n{ran.err}"
        return ran

    return follow


def write_lines(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def test_for_curators(follow, claims, monkeypatch):
    tagged = [row | {"tag": row["label"].replace("incorrect", "no_relation")} for row in claims]
    public = {
        "indra-curations": pl.DataFrame(tagged[:50]),
        "hgnc": pl.DataFrame({"name": ["GEN1"], "alias": ["alphin"]}),
    }
    monkeypatch.setattr(datasets, "table", lambda names, mirror: public[names[0]])
    write_lines("labels.jsonl", tagged[100:105])
    statements = [
        {
            "type": "Activation",
            "subj": {"name": row["source"]},
            "obj": {"name": row["target"]},
            "evidence": [
                {"text": row["evidence"], "pmid": row["paper"], "context": SPECIES[n % 3]}
            ],
        }
        for n, row in enumerate(claims[100:])
    ]
    Path("statements.json").write_text(json.dumps(statements))

    follow("curators.md")
    assert set(read_raw("checked.tsv")["likeliest_error"]) == {"no_relation"}
    assert len(list(Path("cache/models").iterdir())) == 2
    assert scigraft.load("model").labels == ["correct", "no_relation"]
    filled = read_raw("species.tsv").filter(species="")
    assert len(filled) == 20
    assert set(filled["prediction"]) <= {"human", "mouse", "unknown"}


def test_for_researchers(follow):
    text = (
        "The parser needs a treebank for run {0}. However, the tagger uses features in run {0}. "
        "Lexical features help the tagger on day {0}. Therefore, we train the tagger {0} times. "
        "The treebank contains sentences from book {0}. In particular, it has {0} long chapters. "
        "We thank the readers of draft {0}."
    )
    for name, numbers in {"background": range(2, 5), "papers": range(10, 19)}.items():
        write_lines(f"{name}.jsonl", [{"id": f"p{n}", "text": text.format(n)} for n in numbers])
    write_lines("new.jsonl", [{"sentence1": "The tagger uses data.", "sentence2": "it is slow."}])

    comparison = follow("researchers.md")
    assert '["tagger", "uses", "features"]' in read_raw("explained.jsonl")["triples"][0]
    assert "eki" in comparison.out
