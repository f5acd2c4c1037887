"""Sequence-level distillation: any teacher translates the sources in resumable shards, which become parallel text."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from reordernat.data.corpus import MIN_PAIR_COUNT, Pair, ParallelFiles, normalize_target
from reordernat.distillation.filters import FilterReason, get_filter_reasons
from reordernat.distillation.teacher import Teacher
from reordernat.distributed import SINGLE_PROCESS, DistributedContext
from reordernat.errors import RunError
from reordernat.fileio.atomic import write_json
from reordernat.records import DistillationMetrics


class _Shard(NamedTuple):
    pairs: tuple[Pair, ...]
    path: Path

    @property
    def sources(self) -> list[str]:
        return [source for source, _ in self.pairs]

    def read_outputs(self) -> list[str] | None:
        """Return the teacher's saved outputs, or None if the file is missing or corrupt."""
        try:
            return json.loads(self.path.read_bytes())
        except FileNotFoundError, ValueError:
            return None


def get_distilled_files(directory: Path) -> ParallelFiles:
    return ParallelFiles(directory / "source.txt", directory / "target.txt")


def _iter_shards(pairs: Iterable[Pair], shard_size: int, directory: Path) -> Iterator[_Shard]:
    for index, shard_pairs in enumerate(batched(pairs, shard_size, strict=False)):
        yield _Shard(shard_pairs, directory / f"resume-{index * shard_size}-{shard_size}.json")


def translate_shards(
    teacher: Teacher,
    pairs: Iterable[Pair],
    directory: Path,
    has_time_left: Callable[[], bool],
    on_shard_saved: Callable[[int], None],
    distributed: DistributedContext = SINGLE_PROCESS,
) -> None:
    """Translate this process's shards of the sources in `pairs`, except those that `directory` already has.

    The first shard is translated even without time left. `on_shard_saved` receives the number of pairs reached.
    """
    for index, shard in enumerate(_iter_shards(pairs, teacher.shard_size, directory)):
        if index % distributed.world_size == distributed.rank and shard.read_outputs() is None:
            if index and not has_time_left():
                return
            write_json(shard.path, [*map(normalize_target, teacher.translate(shard.sources))])
            on_shard_saved(index * teacher.shard_size + len(shard.pairs))


def write_distilled_text(
    pairs: Iterable[Pair], shard_size: int, directory: Path, kept_pairs: Iterable[Pair] = ()
) -> DistillationMetrics:
    """Write `kept_pairs`, then `pairs` with the targets from `translate_shards`, to the distilled files.

    A pair whose translation is missing or filtered out keeps its own target, or is dropped if that is empty.
    """
    counts = Counter(dict.fromkeys(("pair", "distilled", "not_reached", *FilterReason), 0))
    with get_distilled_files(directory).open_writer() as write_pair:
        for pair in kept_pairs:
            write_pair(*pair)
            counts["pair"] += 1
        for shard in _iter_shards(pairs, shard_size, directory):
            outputs = shard.read_outputs()
            reasons = get_filter_reasons(shard.sources, outputs) if outputs else ["not_reached"] * len(shard.pairs)
            for index, ((source, reference), reason) in enumerate(zip(shard.pairs, reasons, strict=True)):
                counts[reason or "distilled"] += 1
                if target := outputs[index] if outputs and not reason else reference:
                    write_pair(source, target)
                    counts["pair"] += 1
    if counts["pair"] < MIN_PAIR_COUNT:
        details = ", ".join(f"{counts[reason]} {reason.replace('_', ' ')}" for reason in FilterReason)
        raise RunError(f"the teacher produced only {counts['pair']} usable translations ({details})")
    return DistillationMetrics.model_validate({f"{name}_count": count for name, count in counts.items()})
