import pytest
import torch
from torch.nn.functional import pad
from transformers import BertConfig, BertModel

from scigraft.neural.joint import MASK, SEP, JointEncoder, JointPretrainer, Sizes

CONFIG = BertConfig(
    vocab_size=50, hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64
)
BERT_NAMES = {
    "merge": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "shrink": "output.dense",
    "second_norm": "output.LayerNorm",
}


def network(names=False, nodes=20):
    torch.manual_seed(0)
    sizes = Sizes(width=16, layers=2, heads=2, word_positions=12, node_positions=4, names=names)
    return JointEncoder(BertModel(CONFIG), torch.randn(nodes, 16), 4, 3, sizes).eval()


@pytest.fixture
def batch():
    words = torch.tensor([[2, 9, 8, 7, 3], [2, 6, 3, 0, 0]])
    nodes = torch.tensor([[0, SEP, 19, SEP], [MASK, SEP, 20, SEP]])
    names = torch.tensor([[9, 0], [-1, -1], [6, -1], [-1, -1]]).expand(2, 4, 2)
    extra = torch.arange(16.0)[None]
    return {"words": words, "real": words > 0, "nodes": nodes, "extra": extra, "names": names}


def test_the_layers_and_their_attention_equal_berts(batch):
    joint, bert = network(), BertModel(CONFIG).eval()
    bert.set_attn_implementation("eager")
    for ours, theirs in zip(joint.layers, bert.encoder.layer, strict=True):
        for name, bert_name in BERT_NAMES.items():
            theirs.get_submodule(bert_name).load_state_dict(getattr(ours, name).state_dict())
        thirds = ours.attend.weight.chunk(3), ours.attend.bias.chunk(3)
        for name, weight, bias in zip(("query", "key", "value"), *thirds, strict=True):
            getattr(theirs.attention.self, name).load_state_dict({"weight": weight, "bias": bias})
    states, _ = joint.inputs(**batch)
    bert.embeddings.register_forward_hook(lambda *_: states)
    real = pad(batch["real"], (0, 4), value=True)
    wanted = bert(inputs_embeds=states, attention_mask=real, output_attentions=True)

    places = torch.tensor([2, 8, 14])
    found = joint(places, **batch)
    torch.testing.assert_close(found[:2], wanted.last_hidden_state[:, 0])
    torch.testing.assert_close(found[2:], wanted.last_hidden_state.flatten(0, 1)[places])
    mean = torch.stack(wanted.attentions).mean((0, 2))
    torch.testing.assert_close(joint.attention(**batch), (mean + mean.mT)[:, :5, 5:] / 2)


@pytest.mark.parametrize("names", [False, True])
def test_padding_changes_nothing(batch, names):
    joint = network(names)
    padded = batch | {name: pad(batch[name], (0, 7)) for name in ("words", "real")}
    bare = {name: batch[name][1:] for name in ("nodes", "names")}
    bare |= {name: batch[name][1:, :3] for name in ("words", "real")}
    torch.testing.assert_close(joint(**padded), joint(**batch))
    torch.testing.assert_close(joint(**padded)[1:], joint(**batch | bare))


def test_node_i_reads_row_i_and_special_nodes_read_the_language_model(batch):
    joint, read = network(), []
    joint.norm.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0]))
    joint(**batch)
    nodes = read[0][:, 5:] - joint.positions[12:] - joint.segments[1]
    mask, sep = joint.encoder(torch.tensor([[4], [3]]))[0][:, 0]
    wanted = [joint.table[0], sep, joint.table[19], sep, mask, sep, batch["extra"][0], sep]
    torch.testing.assert_close(nodes.flatten(0, 1), torch.stack(wanted), atol=1e-4, rtol=0)


def test_output_layers_run_at_the_masked_places_alone(batch):
    pretrainer = JointPretrainer(network(nodes=175_000), train_outputs=True)
    logits = pretrainer.logits(torch.tensor([1, 2, 10]), torch.tensor([14]), **batch)
    shapes = {task: tuple(found.shape) for task, found in logits.items()}
    assert shapes == {"words": (3, 50), "nodes": (1, 175_001), "matching": (2, 2)}


def test_a_frozen_language_model_has_no_dropout():
    joint = network().train()
    assert not joint.encoder.training
    joint.encoder.requires_grad_(True)
    assert joint.train().encoder.training
