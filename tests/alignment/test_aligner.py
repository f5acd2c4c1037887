import random

from reordernat.alignment.aligner import align_words


def test_hmm_aligns_final_verb_to_source_verb_and_not_to_its_usual_object():
    rng, pairs = random.Random(0), []
    for _ in range(4000):
        noun = rng.randrange(200)
        verb = noun if rng.random() < 0.4 else rng.randrange(200)
        adjectives = [f"adjective{rng.randrange(20)}" for _ in range(rng.randint(0, 2))]
        source = [f"subject{rng.randrange(9)}", f"verb{verb}", *adjectives, f"noun{noun}", "."]
        pairs.append((source, [word.upper() for word in (source[0], *source[2:-1], source[1], ".")]))
    assert sum(alignment[-2] == 2 for alignment in align_words(pairs, use_hmm=True)) > 0.97 * len(pairs)
