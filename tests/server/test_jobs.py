import pytest
from fakes import create_fake_translator

from reordernat.server.jobs import TranslationJob, run_jobs
from reordernat.server.model_registry import ModelRegistry

ENGLISH = "The little dog runs quickly across the meadow and looks for his ball. "
FRENCH = "Le petit chien court très vite dans le pré et cherche sa balle. "


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("html", f'<img alt="{FRENCH}"><p>{ENGLISH * 5}</p>'),
        ("html", f"<nav>{FRENCH * 40}</nav><p>{ENGLISH * 300}</p>"),
        ("po", f'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "{ENGLISH}"\nmsgstr ""\n'.encode()),
    ],
    ids=["alt-text", "long-preamble", "language-header"],
)
def test_auto_detects_from_all_segments(format, content):
    models = ModelRegistry(create_fake_translator(source_lang=source)[0] for source in ("fr", "en"))
    [[result]] = run_jobs(models, [TranslationJob([content], "auto", "DE", format)])
    assert result.detected_language.language == "en"
    assert "MEADOW" in str(result.content)


def test_jobs_share_batches_and_keep_their_order():
    translator, runtime = create_fake_translator()
    jobs = [
        TranslationJob(texts, "en", target, "html")
        for texts, target in [(["a", "b"], "de"), (["c"], "en"), (["d"], "de")]
    ]
    results = run_jobs(ModelRegistry([translator]), jobs)
    assert [[result.content for result in job_results] for job_results in results] == [["A", "B"], ["c"], ["D"]]
    assert len(runtime.batches) == 1
