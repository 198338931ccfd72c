"""Texts as token numbers. This needs neither PyTorch nor Transformers, which are slow to import."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from scigraft.neural.batching import Positions, pad
from scigraft.neural.pretrained import load_pretrained

# One text, or two that the encoder reads together.
Text = str | tuple[str, str]

# Far more than any token takes, so cutting by it spares tokenising a whole paper for its opening.
MOST_CHARACTERS_PER_TOKEN = 32


class Tokenised:
    """Tokenised rows."""

    def __init__(self, encodings: list[Encoding], limit: int, pad_id: int) -> None:
        self.encodings = encodings
        self.lengths = np.fromiter(map(len, encodings), np.int64, len(encodings))
        self.truncated: NDArray[np.bool_] = self.lengths >= limit
        self._pad_id = pad_id

    def rows(self) -> list[NDArray[np.integer]]:
        """Each row's token numbers above their segment numbers, with no padding."""
        return [np.array([each.ids, each.type_ids], np.int32) for each in self.encodings]

    def arrays(self, rows: Positions) -> dict[str, Positions]:
        """An encoder's arguments for these rows, padded to the longest."""
        chosen = [self.encodings[row] for row in rows]
        ids, mask = pad([encoding.ids for encoding in chosen], self._pad_id)
        segments, _ = pad([encoding.type_ids for encoding in chosen])
        return {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": segments,
        }


class Tokens:
    """An encoder's tokenizer, with a limit on length and the numbers of its special tokens."""

    def __init__(self, tokenizer: Tokenizer, limit: int, special: dict[str, int]) -> None:
        self.tokenizer, self.limit, self.special = tokenizer, limit, special
        tokenizer.no_padding()
        tokenizer.enable_truncation(limit)
        # "[SEP]" in a user's sentence is text.
        tokenizer.encode_special_tokens = True

    @classmethod
    def of(cls, encoder: str, limit: int) -> "Tokens":
        config = load_pretrained("AutoConfig", encoder)
        loaded = load_pretrained("AutoTokenizer", encoder)
        # RoBERTa and its kin, which pad with token 1, spend two of their positions on padding.
        positions = getattr(config, "max_position_embeddings", -1)
        if positions > 0:
            shifted = "roberta" in config.model_type or loaded.pad_token_id == 1
            limit = min(limit, positions - 2 * shifted)
        numbers = {
            role: getattr(loaded, f"{role}_token_id") for role in ("pad", "cls", "sep", "mask")
        }
        special = {role: number for role, number in numbers.items() if number is not None}
        return cls(loaded.backend_tokenizer, limit, special)

    def __call__(self, texts: Sequence[Text], *, offsets: bool = False) -> Tokenised:
        most = self.limit * MOST_CHARACTERS_PER_TOKEN
        cut = [t[:most] if isinstance(t, str) else (t[0][:most], t[1][:most]) for t in texts]
        encode = self.tokenizer.encode_batch if offsets else self.tokenizer.encode_batch_fast
        return Tokenised(encode(cut), self.limit, self.special.get("pad", 0))

    def save(self, folder: Path) -> None:
        (folder / "tokenizer.json").write_text(self.tokenizer.to_str(), encoding="utf-8")
        (folder / "tokens.json").write_text(
            json.dumps({"limit": self.limit, "special": self.special})
        )

    @classmethod
    def load(cls, folder: Path) -> "Tokens":
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        return cls(tokenizer, **json.loads((folder / "tokens.json").read_text()))
