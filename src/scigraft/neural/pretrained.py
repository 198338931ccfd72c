"""Opening a pre-trained model from the hub or a folder."""

import logging
import os
from pathlib import Path
from typing import Any

from scigraft.errors import ScigraftError
from scigraft.neural.checkpoint import Checkpoint
from scigraft.progress import log

# With no files to read, Transformers makes a tokenizer of a few special tokens, and says nothing.
FEWEST_ORDINARY_TOKENS = 10
# Left to itself, Transformers fetches GPU kernels from the hub and runs them.
_MODEL_OPTIONS = {"dtype": "float32", "use_kernels": False}
_PARTS = {"AutoConfig": "configuration", "AutoTokenizer": "tokenizer"}


def load_pretrained(auto_class: str, name: str | Path, **options: Any) -> Any:
    """Call `transformers.<auto_class>.from_pretrained`, preferring the copy in the cache.

    Weights load from safetensors only, and no code from the hub is run.
    """
    # Slow to import, and scoring with a stored model never comes here.
    from unittest.mock import patch

    options["trust_remote_code"] = False
    if auto_class.startswith("AutoModel"):
        options = {"use_safetensors": True, **_MODEL_OPTIONS, **options}
    load = getattr(_transformers(), auto_class).from_pretrained
    is_tokenizer = auto_class == "AutoTokenizer"
    try:
        try:
            if is_tokenizer and not Path(name).exists():
                _check_tokenizer_is_cached(str(name))
            # Weights that are merely not cached yet would be sent for conversion on the hub.
            with patch.dict(os.environ, DISABLE_SAFETENSORS_CONVERSION="1"):
                loaded = load(name, local_files_only=True, **options)
        except OSError:
            if Path(name).exists():
                raise
            log.info("Downloading the %s of %s.", _PARTS.get(auto_class, "weights"), name)
            loaded = load(name, **options)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ScigraftError(
            f"Cannot load the encoder '{name}'. It must be a folder or a Hugging Face model with "
            f"safetensors weights, and the first use of a hub model needs the network. ({cause})"
        ) from error
    if is_tokenizer:
        _check_tokenizer(name, loaded)
    return _safe_in_mixed_precision(loaded)


def restore_classifier(checkpoint: Checkpoint) -> Any:
    """The Transformers classifier with these weights, in full precision."""
    import torch

    transformers = _transformers()
    config = transformers.AutoConfig.for_model(**checkpoint.config)
    family = transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING[type(config)]
    weights = {name: torch.tensor(array) for name, array in checkpoint.arrays.items()}
    model = family.from_pretrained(None, config=config, state_dict=weights, **_MODEL_OPTIONS)
    return _safe_in_mixed_precision(model)


def _safe_in_mixed_precision(loaded: Any) -> Any:
    """Transformers' first DeBERTa overflows in half precision, so it is kept out of it."""
    if hasattr(loaded, "base_model") and loaded.config.model_type == "deberta":
        import torch

        base = loaded.base_model
        for device in ("cpu", "cuda"):
            base.forward = torch.autocast(device, enabled=False)(base.forward)
    return loaded


def _check_tokenizer_is_cached(name: str) -> None:
    """vocab.txt is enough, and tokenizer.json comes last. The cache notes if the hub has none."""
    from huggingface_hub import try_to_load_from_cache

    if not any(try_to_load_from_cache(name, file) for file in ("tokenizer.json", "vocab.txt")):
        raise FileNotFoundError(name)


def _check_tokenizer(name: str | Path, tokenizer: Any) -> None:
    if len(tokenizer) - len(tokenizer.all_special_ids) < FEWEST_ORDINARY_TOKENS:
        raise ScigraftError(
            f"The encoder '{name}' has no vocabulary. A folder needs its tokenizer's files, such "
            "as tokenizer.json, and the first use of a hub model needs the network."
        )
    if not hasattr(tokenizer, "backend_tokenizer") or tokenizer.pad_token_id is None:
        raise ScigraftError(
            f"The encoder '{name}' has no fast tokenizer with a padding token. Use one like BERT."
        )


def _transformers() -> Any:
    import transformers
    from huggingface_hub import constants

    # Otherwise the hub's client calls home even to open a cached encoder.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # Its every retry would bury the one message that says what to do.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
