import pytest
import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from scigraft.neural.encoder import TextClassifier
from scigraft.neural.layout import distance_rows


def batch_for(model, lengths):
    places = torch.arange(max(lengths)).expand(len(lengths), -1)
    mask = places < torch.tensor(lengths)[:, None]
    ids = torch.randint(5, 160, mask.shape).where(mask, model.config.pad_token_id)
    segments = (places > 3) & mask & (model.config.type_vocab_size > 1)
    return {"input_ids": ids, "attention_mask": mask.long(), "token_type_ids": segments.long()}


@pytest.mark.parametrize("lengths", [[1], [8, 8], [45, 17, 2]])
def test_outputs_equal_those_of_transformers(random_model, lengths):
    network, batch = TextClassifier(random_model), batch_for(random_model, lengths)
    states, real = random_model.base_model(**batch).last_hidden_state, batch["attention_mask"] > 0
    torch.testing.assert_close(network(**batch), random_model(**batch).logits)
    torch.testing.assert_close(network.states(**batch)[real], states[real])
    torch.testing.assert_close(network.embed(**batch), states[:, 0])


def test_every_layer_s_states_equal_those_of_transformers(random_model):
    batch = batch_for(random_model, [21, 9])
    expected, real = random_model(**batch, output_hidden_states=True), batch["attention_mask"] > 0
    logits, (*lower, last) = TextClassifier(random_model).logits_and_states(**batch)
    torch.testing.assert_close(logits, expected.logits)
    torch.testing.assert_close(last[:, 0], expected.hidden_states[-1][:, 0])
    for found, wanted in zip(lower, expected.hidden_states[1:-1], strict=True):
        torch.testing.assert_close(found[real], wanted[real])


def test_gradients_equal_those_of_transformers(random_model):
    batch, weights = batch_for(random_model, [21, 9]), list(random_model.parameters())
    expected = torch.autograd.grad(random_model(**batch).logits.square().sum(), weights)
    # So small a share drops nothing, but takes the path that training takes.
    random_model.config.attention_probs_dropout_prob = 1e-9
    random_model.config.hidden_dropout_prob = 1e-9
    random_model.base_model.training = True
    found = torch.autograd.grad(TextClassifier(random_model)(**batch).square().sum(), weights)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


def test_dropout_is_seeded_and_as_strong_as_that_of_transformers(random_model):
    network = TextClassifier(random_model).train()
    batch = {name: t.expand(20, -1) for name, t in batch_for(random_model, [12]).items()}

    def draw(forward):
        torch.manual_seed(1)
        # DeBERTa drops distances once for a whole batch, so one large batch would not do.
        return torch.cat([forward(**batch) for _ in range(20)])

    ours = draw(network.states)
    theirs = draw(lambda **given: random_model.base_model(**given).last_hidden_state)
    assert torch.equal(ours, draw(network.states))
    assert ours.std(0).mean().item() == pytest.approx(theirs.std(0).mean().item(), rel=0.05)
    assert (ours.mean(0) - theirs.mean(0)).abs().mean() < 0.04


def test_recomputing_a_large_batch_changes_no_gradient(random_model, monkeypatch):
    network, batch = TextClassifier(random_model).train(), batch_for(random_model, [21, 9])

    def gradients():
        torch.manual_seed(1)
        return torch.autograd.grad(network(**batch).sum(), list(network.parameters()))

    expected = gradients()
    monkeypatch.setattr("scigraft.neural.forward.MOST_TOKENS_REMEMBERED", 10)
    torch.testing.assert_close(gradients(), expected)


def test_distances_fall_in_the_buckets_of_the_published_deberta():
    config = {"position_buckets": 256, "max_relative_positions": -1, "max_position_embeddings": 512}
    buckets = make_log_bucket_position(torch.arange(511, -513, -1), 256, 512)
    assert distance_rows(config, 512).tolist() == (buckets + 256).clamp(0, 511).tolist()
