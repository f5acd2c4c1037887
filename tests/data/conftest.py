import pytest

from reordernat.data.corpus import ParallelFiles, ParallelText
from reordernat.data.dataset import TokenizedCorpus
from reordernat.data.vocabulary import tokenize_text, train_tokenizer


@pytest.fixture(scope="session")
def tokenizer(corpus):
    return train_tokenizer(ParallelText(ParallelFiles(*corpus), 4000), None)


@pytest.fixture(scope="session")
def tokenized_corpus(corpus, tokenizer, tmp_path_factory):
    directory = tmp_path_factory.mktemp("tokenized")
    tokenize_text(ParallelFiles(*corpus), tokenizer, 200, directory)
    return TokenizedCorpus.open(directory)
