"""Translation metrics. BLEU and chrF are sacreBLEU's; docs/evaluating.md defines the others."""

from collections import Counter
from collections.abc import Container, Sequence

import regex
from sacrebleu.metrics.bleu import BLEU

from reordernat.languages import get_primary_subtag

DUPLICATE_WINDOW = 9
_BLEU_TOKENIZERS = {"zh": "zh", "cmn": "zh", "yue": "zh", "ja": "ja-mecab"}


def select_bleu_tokenizer(references: Sequence[str], language: str | None) -> str:
    """Return sacreBLEU's tokenizer for `language` or, if that is None, for the script of the references."""
    if language:
        return _BLEU_TOKENIZERS.get(get_primary_subtag(language), "13a")
    sample = "".join(references[:: len(references) // 500 + 1])
    letter_count, han_count, kana_count = (
        len(regex.findall(pattern, sample)) for pattern in (r"\p{L}", r"\p{Han}", r"[\p{Hira}\p{Kana}]")
    )
    if han_count + kana_count <= letter_count / 4:
        return "13a"
    return "ja-mecab" if kana_count > han_count / 10 else "zh"


def create_bleu(references: Sequence[str], language: str | None) -> BLEU:
    # `force` only silences the warning about text that looks tokenized already.
    return BLEU(tokenize=select_bleu_tokenizer(references, language), force=True, references=[references])


def compute_bleu(hypotheses: Sequence[str], references: Sequence[str], language: str | None) -> float:
    return create_bleu(references, language).corpus_score(hypotheses, None).score


def mark_duplicate_tokens(tokens: Sequence[str]) -> list[bool]:
    """Return whether each token equals one of the DUPLICATE_WINDOW tokens before it."""
    return [token in tokens[max(0, index - DUPLICATE_WINDOW) : index] for index, token in enumerate(tokens)]


def mark_missing_tokens(reference: Sequence[str], hypothesis: Sequence[str]) -> list[bool]:
    """Return whether each token of `reference`, counted with multiplicity, is absent from `hypothesis`."""
    unmatched_counts = Counter(hypothesis)
    mask = []
    for token in reference:
        unmatched_counts[token] -= 1
        mask.append(unmatched_counts[token] < 0)
    return mask


def mark_oov_tokens(hypothesis: Sequence[str], source: Container[str], vocabulary: Container[str]) -> list[bool]:
    """Return whether each token of `hypothesis` is a word that is in neither `source` nor the training `vocabulary`."""
    return [token not in vocabulary and token not in source and any(map(str.isalpha, token)) for token in hypothesis]
