"""A frozen Hugging Face network that reads tokenised sentences, one row of output per token."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from features.cache import cached_each, is_caching
from features.fingerprint import digest
from features.hub import checkpoint_folder, source_identity, word_pieces
from features.storage import Storable

SENTENCES_PER_BATCH = 16
PIECES_PER_TOKEN = 6


class Pretrained(Storable):
    """Its weights are read only when a sentence is not in the cache, or when it is stored."""

    def __init__(self, checkpoint: str, auto_class: str, layers: int | None = None) -> None:
        self.checkpoint, self.auto_class, self.layers = checkpoint, auto_class, layers
        self.identity = digest(source_identity(checkpoint), auto_class, layers)

    def read(self, sentences: list[list[str]], device: str) -> list[np.ndarray]:
        """For each sentence, the network's float16 output at each token's first piece."""
        texts = [" ".join(tokens) for tokens in sentences]
        found = cached_each(
            __name__, [self.identity, device], texts, lambda t: self._run(t, device)
        )
        return [
            np.frombuffer(values, np.float16).reshape(len(tokens), -1)
            for tokens, values in zip(sentences, found, strict=True)
        ]

    def before_storing(self) -> None:
        _ = self.parts

    @cached_property
    def parts(self) -> dict[str, Any]:
        import transformers

        transformers.logging.set_verbosity_error()  # unused layers and heads are expected
        transformers.logging.disable_progress_bar()
        folder = checkpoint_folder(self.checkpoint)
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        config.num_hidden_layers = min(config.num_hidden_layers, self.layers or 10**6)
        network = getattr(transformers, self.auto_class).from_pretrained(
            folder, config=config, use_safetensors=True, trust_remote_code=False
        )
        return {
            "config": config.to_json_string(use_diff=False),
            "tokenizer": (folder / "tokenizer.json").read_text(encoding="utf-8"),
            "weights": {name: t.float().numpy() for name, t in network.state_dict().items()},
        }

    @cached_property
    def _network(self) -> Any:
        import torch
        import transformers

        # These keys could name code to fetch, and a saved model must run none.
        settings = {
            key: value
            for key, value in json.loads(self.parts["config"]).items()
            if not key.startswith("_") and "implementation" not in key and key != "auto_map"
        }
        config = transformers.AutoConfig.for_model(**settings)
        with torch.random.fork_rng([]):
            network = getattr(transformers, self.auto_class).from_config(
                config, dtype=torch.float32, trust_remote_code=False
            )
        weights = {name: torch.from_numpy(array) for name, array in self.parts["weights"].items()}
        network.load_state_dict(weights, assign=True)
        return network.eval()

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.parts["tokenizer"])
        tokenizer.no_padding()
        return tokenizer

    def _run(self, texts: list[str], device: str) -> Iterator[tuple[str, bytes]]:
        import torch

        by_length = defaultdict(list)  # equal lengths need no padding
        for text in texts:
            pieces, firsts = self._pieces(text.split(" "))
            by_length[len(pieces)].append((text, pieces, firsts))
        network = self._network.to(device)
        for group in by_length.values():
            for start in range(0, len(group), SENTENCES_PER_BATCH):
                batch = group[start : start + SENTENCES_PER_BATCH]
                rows = [pieces for _, pieces, _ in batch]
                if is_caching():  # rounding varies with a batch's size, and the cache must not
                    rows += rows[:1] * (SENTENCES_PER_BATCH - len(rows))
                with torch.no_grad():
                    output = network(torch.tensor(rows, device=device))[0].half().cpu().numpy()
                for (text, _, firsts), values in zip(batch, output, strict=False):
                    yield text, values[firsts].tobytes()

    def _pieces(self, tokens: list[str]) -> tuple[list[int], np.ndarray]:
        """A sentence's piece numbers, and where each token starts among them."""
        opening, *closing = self._tokenizer.encode("").ids
        words = [word_pieces(self._tokenizer, token)[:PIECES_PER_TOKEN] for token in tokens]
        pieces = [opening, *(piece for word in words for piece in word)]
        pieces = pieces[: self._network.config.max_position_embeddings - 4] + closing
        return pieces, np.cumsum([1, *map(len, words[:-1])]).clip(max=len(pieces) - 1)
