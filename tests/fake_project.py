"""A project on disk, for tests of `translate_project`."""

from fakes import create_fake_translator, uppercase_words

from reordernat import translate_project


class Project:
    """The directories `en` and `de`, and a translator that writes capitals."""

    def __init__(self, root, target_lang="de"):
        self.source, self.output = root / "en", root / "de"
        self.translator, self._runtime = create_fake_translator(uppercase_words, target_lang=target_lang)

    def write(self, files, directory=None):
        for name, content in files.items():
            path = (directory or self.source) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.output / name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new)}, self.output)

    def run(self, sources=None, output=None, **arguments):
        """Return the result of each file by its name. `sentences` and `batch_count` describe the model's input."""
        self._runtime.batches.clear()
        self.report = translate_project(self.translator, sources or self.source, output or self.output, **arguments)
        self.sentences = sorted(sentence for batch in self._runtime.batches for sentence in batch)
        self.batch_count = len(self._runtime.batches)
        return {result.output.name: result for result in self.report.files}

    def get_statuses(self, **arguments):
        return {name: str(result.status) for name, result in self.run(**arguments).items()}
