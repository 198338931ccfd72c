"""Opening a pre-trained model from the hub or a folder."""

import logging
from pathlib import Path
from typing import Any

from scigraft.errors import ScigraftError
from scigraft.neural.checkpoint import Checkpoint
from scigraft.progress import log


def load_pretrained(auto_class: str, name: str | Path, **options: Any) -> Any:
    """Call `transformers.<auto_class>.from_pretrained`, preferring the copy in the cache.

    Weights load from safetensors only, and no code from the hub is run.
    """
    options["trust_remote_code"] = False
    if auto_class.startswith("AutoModel"):
        options = {"use_safetensors": True, "dtype": "float32", **options}
    load = getattr(_transformers(), auto_class).from_pretrained
    try:
        try:
            return load(name, local_files_only=True, **options)
        except OSError:
            if Path(name).exists():
                raise
            log.info("Downloading %s.", name)
            return load(name, **options)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ScigraftError(
            f"Cannot load the encoder '{name}'. It must be a folder or a Hugging Face model with "
            f"safetensors weights, and the first use of a hub model needs the network. ({cause})"
        ) from error


def restore_classifier(checkpoint: Checkpoint) -> Any:
    """The Transformers classifier with these weights, in full precision."""
    import torch

    transformers = _transformers()
    config = transformers.AutoConfig.for_model(**checkpoint.config)
    family = transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING[type(config)]
    weights = {name: torch.tensor(array) for name, array in checkpoint.arrays.items()}
    return family.from_pretrained(None, config=config, state_dict=weights, dtype="float32")


def _transformers() -> Any:
    import transformers

    # Its every retry would bury the one message that says what to do.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
