"""Write a small parallel corpus: simple English, and an invented language with another word order.

The invented language has no articles. Its adjectives and prepositions follow the noun, and its verb follows the object.
Usage: python examples/toy_language.py DIRECTORY
"""

import random
import sys
from pathlib import Path


def _parse_lexicon(entries: str) -> dict[str, str]:
    return dict(entry.split(":") for entry in entries.split())


NOUNS = _parse_lexicon(
    "cat:miro dog:bavu bird:tiki horse:hoppa child:lumi farmer:gorna teacher:senpo queen:rajna sailor:navik "
    "baker:furno fox:zorra mouse:pipsi doctor:medku painter:kolor wolf:ulvo goat:kapra "
    "bear:urso duck:anaso frog:rano king:regho lion:leono owl:strigo pig:porko poet:versi rabbit:kunik tailor:kudri"
)
LOCATIONS = _parse_lexicon(
    "garden:jarda river:fluvo house:domu forest:silva market:bazar bridge:ponto tower:turri field:kampo"
)
ADJECTIVES = _parse_lexicon(
    "small:eta big:grando old:vetu young:juna red:ruga quiet:kvieta happy:gaja tired:laca brave:kuraga dark:malhel "
    "green:verda tall:alta wild:sovaga wise:saga white:blanka warm:varma"
)
VERBS = _parse_lexicon(
    "sees:vidas follows:sekvas helps:auxas finds:trovas calls:vokas feeds:nutras greets:salutas hears:audas "
    "draws:desegnas meets:renkas pulls:tiras thanks:dankas visits:vizitas wakes:vekas washes:lavas watches:rigardas"
)
PREPOSITIONS = _parse_lexicon("in:ine near:apud behind:malan under:sube")
LEXICON = NOUNS | LOCATIONS | ADJECTIVES | VERBS | PREPOSITIONS | {".": "."}


def make_sentence(rng: random.Random) -> tuple[list[str], list[str]]:
    """Return English words, and those of them that are translated, in the other language's order."""
    adjectives = rng.sample(list(ADJECTIVES), 3)

    def make_phrase(noun: str) -> tuple[list[str], list[str]]:
        modifiers = [adjectives.pop()] if rng.random() < 0.5 else []
        return ["the", *modifiers, noun], [noun, *modifiers]

    subject, object_ = map(make_phrase, rng.sample(list(NOUNS), 2))
    verb = rng.choice(list(VERBS))
    english, reordered = [*subject[0], verb, *object_[0]], [*subject[1], *object_[1], verb]
    if rng.random() < 0.6:
        preposition, location = rng.choice(list(PREPOSITIONS)), make_phrase(rng.choice(list(LOCATIONS)))
        english += [preposition, *location[0]]
        reordered += [*location[1], preposition]
    return [*english, "."], [*reordered, "."]


def make_pairs(count: int, seed: int) -> list[tuple[str, str, str]]:
    """Return each sentence, its true pseudo-translation and its translation."""
    rng = random.Random(seed)
    sentences = (make_sentence(rng) for _ in range(count))
    return [(" ".join(english), " ".join(order), " ".join(LEXICON[w] for w in order)) for english, order in sentences]


def write_corpus(directory: Path, count: int = 4000) -> tuple[Path, Path]:
    directory.mkdir(parents=True, exist_ok=True)
    sources, _, targets = zip(*make_pairs(count, seed=0), strict=True)
    paths = directory / "toy.en", directory / "toy.art"  # "art" is ISO 639's code for an artificial language.
    for path, lines in zip(paths, (sources, targets), strict=True):
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return paths


if __name__ == "__main__":
    write_corpus(Path(sys.argv[1]))
