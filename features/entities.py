"""Named-entity tags for tokenised sentences, from a Hugging Face recogniser."""

from functools import cache
from typing import Any

from features.cache import cached_each
from features.hub import checkpoint_folder, source_identity

DEFAULT_RECOGNISER = "dslim/distilbert-NER"
TAGS = ("O", "B-PER", "I-PER", "B-ORG", "I-ORG", "B-LOC", "I-LOC", "B-MISC", "I-MISC")
PLACEHOLDERS = {"PER": "<PERSON>", "ORG": "<ORGANIZATION>", "LOC": "<LOCATION>"}
SENTENCES_PER_BATCH = 32


def tag_entities(sentences: list[list[str]], recogniser: str) -> list[list[str]]:
    """One of `TAGS` per token."""
    return cached_each(
        __name__,
        source_identity(recogniser),
        [" ".join(tokens) for tokens in sentences],
        lambda texts: _recognise([text.split(" ") for text in texts], recogniser),
    )


def anonymise(tokens: list[str], tags: list[str]) -> list[str]:
    return [PLACEHOLDERS.get(tag[2:], token) for token, tag in zip(tokens, tags, strict=True)]


def _recognise(sentences: list[list[str]], recogniser: str) -> list[list[str]]:
    import torch

    tokenizer, model = _load(recogniser)
    names = [model.config.id2label[label] for label in range(model.config.num_labels)]
    tagged = []
    for start in range(0, len(sentences), SENTENCES_PER_BATCH):
        batch = sentences[start : start + SENTENCES_PER_BATCH]
        pieces = tokenizer(
            batch, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt"
        )
        with torch.inference_mode():
            labels = model(pieces["input_ids"], pieces["attention_mask"]).logits.argmax(-1).tolist()
        for row, tokens in enumerate(batch):
            tags = ["O"] * len(tokens)
            # Backwards, so that a word ends up with the tag of its first piece.
            for word, label in reversed(list(zip(pieces.word_ids(row), labels[row], strict=True))):
                if word is not None:
                    tags[word] = names[label]
            tagged.append(tags)
    return tagged


@cache
def _load(recogniser: str) -> tuple[Any, Any]:
    from transformers import AutoModelForTokenClassification, AutoTokenizer, logging

    logging.disable_progress_bar()
    folder = checkpoint_folder(recogniser)
    model = AutoModelForTokenClassification.from_pretrained(folder, use_safetensors=True)
    if unknown := set(model.config.id2label.values()) - set(TAGS):
        raise ValueError(f"{recogniser} has tags other than CoNLL-2003's: {sorted(unknown)}")
    longest = model.config.max_position_embeddings - 2
    return AutoTokenizer.from_pretrained(folder, model_max_length=longest), model.eval()
