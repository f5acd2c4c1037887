"""Time a run's stages on a generated corpus of any size, and report its peak memory.

python scripts/scale.py PAIRS OUT
"""

import resource
import sys
from pathlib import Path

import numpy as np

from reordernat.cli.console import ProgressCallback, configure_process
from reordernat.config import load_settings
from reordernat.data.config import DataConfig
from reordernat.training import pipeline, stages
from reordernat.training.stage_runner import StageRunner

WORD_COUNT = 800_000
STEP_COUNT = 100
_CHUNK_SIZE = 10_000


def _generate_lexicon(rng: np.random.Generator) -> np.ndarray:
    """Return words from the most frequent to the rarest, which are longer."""
    syllables = [a + b + c for a in "bdfghklmnprstvwz" for b in "aeiou" for c in ("", "n", "r", "s")]
    counts = (1 + np.log10(np.arange(1, WORD_COUNT + 1)) / 2.2 + rng.random(WORD_COUNT) / 2).astype(int)
    syllable_ids = (len(syllables) * rng.random((WORD_COUNT, counts.max())) ** 1.5).astype(int)
    return np.array(
        ["".join([syllables[i] for i in row[:n]]) for row, n in zip(syllable_ids, counts, strict=True)], object
    )


def generate_corpus(pair_count: int, data: DataConfig) -> None:
    """Write sentences of 25 words on average by Zipf's law, translated word for word and shuffled locally."""
    rng = np.random.default_rng(0)
    lexicons = [_generate_lexicon(rng), _generate_lexicon(rng)]
    cumulative_weights = ((np.arange(WORD_COUNT) + 4.0) ** -1.25).cumsum()
    assert data.target
    with data.source.open("w") as sources, data.target.open("w") as targets:
        for start in range(0, pair_count, _CHUNK_SIZE):
            lengths = rng.gamma(3.5, 7, min(_CHUNK_SIZE, pair_count - start)).astype(int).clip(max=99) + 1
            ends, sentences = lengths.cumsum(), np.repeat(np.arange(len(lengths)), lengths)
            words = cumulative_weights.searchsorted(rng.random(ends[-1]) * cumulative_weights[-1])
            order = (sentences * 100 + np.arange(len(words)) + rng.normal(0, 1, len(words))).argsort()
            for file, lexicon, word_ids in zip((sources, targets), lexicons, (words, words[order]), strict=True):
                file.writelines(" ".join(sentence) + ".\n" for sentence in np.split(lexicon[word_ids], ends[:-1]))


if __name__ == "__main__":
    output_directory = Path(sys.argv[2])
    output_directory.mkdir(parents=True)
    data = DataConfig(output_directory / "source.txt", output_directory / "target.txt")
    generate_corpus(int(sys.argv[1]), data)
    steps = {"steps": STEP_COUNT, "batch_tokens": 2000}
    settings = load_settings(
        None, {"corpus": {"held_out": 20}, "teacher": steps, "student": steps, "mix": {"share": 0}}
    )
    configure_process()
    runner = StageRunner(settings, output_directory / "stages", [ProgressCallback()])
    inputs = pipeline.prepare_teacher(runner, data)
    # After so few steps the teacher's output is useless, so the student is trained on the real targets.
    pipeline.train_student(runner, inputs, stages.align_dataset(runner, inputs.text.dataset, inputs.text))
    for name, stage in runner.results.items():
        print(f"{name}: {stage.seconds:.0f} s")
    print(f"peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB")
