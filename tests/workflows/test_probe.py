import json

import pytest
from transformers import AutoModel, AutoTokenizer

from scigraft import ScigraftError
from scigraft.workflows.probe import Restored, probe

PAPER = [
    {
        "text": "The liver activates the muscle. The skin stimulates the blood. "
        "The yeast resembles the protein. Nothing here."
    }
]


def test_training_restores_all_that_the_rest_of_a_sentence_gives_away(tiny_encoder):
    # Once the target is hidden the sentences are the same, so only one of the two can come back.
    twins = [{"text": "The liver activates the muscle. The liver activates the skin."}]
    result = probe(twins, encoder=tiny_encoder, epochs=200, learning_rate=0.005)
    assert (result.sentences, result.triples) == (2, 2)
    assert result.restored["untrained"].triples == 0
    for masks in ("random masks", "entity masks"):
        assert result.restored[masks] == Restored(triples=0.5, entities=0.75, relations=1.0)


def test_the_command_reads_only_the_sentences_asked_for(cli, tiny_encoder, tmp_path):
    (paper := tmp_path / "paper.txt").write_text(PAPER[0]["text"])
    ran = cli("probe", paper, "--encoder", tiny_encoder, "--sentences", 2, "--epochs", 1, "--json")
    result = json.loads(ran.out)
    assert (ran.code, result["sentences"]) == (0, 2)
    assert list(result["restored"]) == ["untrained", "random masks", "entity masks"]


def test_an_encoder_with_no_head_is_refused(tiny_encoder, tmp_path):
    for part in (AutoModel, AutoTokenizer):
        part.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    with pytest.raises(ScigraftError, match="no language-model head"):
        probe(PAPER, encoder=str(tmp_path))


def test_a_corpus_with_no_triple_is_refused(tiny_encoder):
    with pytest.raises(ScigraftError, match="Found no triple"):
        probe([{"text": "%% ## 12"}], encoder=tiny_encoder)
