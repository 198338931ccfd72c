import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

DEBERTA = {
    "relative_attention": True,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_buckets": 16,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "pooler_hidden_size": 32,
}
FAMILIES = {
    "bert": ("bert", {}),
    "roberta": ("roberta", {"type_vocab_size": 1}),
    "xlm-roberta": ("xlm-roberta", {"type_vocab_size": 1}),
    "deberta": ("deberta-v2", DEBERTA),
    "deberta with positions": (
        "deberta-v2",
        {**DEBERTA, "position_biased_input": True, "type_vocab_size": 2},
    ),
    "deberta with convolution": ("deberta-v2", {**DEBERTA, "conv_kernel_size": 3}),
    "electra": ("electra", {}),
}


@pytest.fixture(params=FAMILIES)
def random_model(request):
    """A tiny Transformers classifier of each family, with weights large enough to show faults."""
    family, options = FAMILIES[request.param]
    config = AutoConfig.for_model(
        family,
        vocab_size=160,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
        num_labels=3,
        **options,
    )
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_config(config).eval()
    for parameter in model.parameters():
        parameter.data += 0.15 * torch.randn_like(parameter)
    return model
