"""Hugging Face teachers: tiny random models of each family, and one real model from the hub."""

import io
import json
import shutil

import pytest
import sentencepiece
import torch
import transformers
from commands import run_cli, run_cli_expecting_error

from reordernat import ModelError, SettingsError, Translator
from reordernat.benchmark.baselines import load_baseline_teacher
from reordernat.distillation import huggingface
from reordernat.distillation.huggingface import HuggingFaceTeacher, convert_teacher
from reordernat.storage.model_directory import ModelDirectory


def save_random_model(family, directory, lines):
    """Save a random model of the family's class, with a tokenizer for `lines`."""
    model_file = io.BytesIO()
    options = {"vocab_size": 60, "model_type": "char", "hard_vocab_limit": False, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=model_file, **options)
    directory.mkdir()
    (spm := directory / "sentencepiece").write_bytes(model_file.getvalue())
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *sorted(set("".join(lines).replace(" ", "▁")))]
    if family == "marian":
        tokens = ["</s>", "<unk>", *tokens[4:], ">>deu<<", ">>fra<<", "<pad>"]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    (vocabulary_path := directory / "vocabulary_path").write_text(json.dumps(vocabulary))
    sizes = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_attention_heads": 2, "init_std": 1.0}
    sizes |= {"decoder_attention_heads": 2, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "scale_embedding": True}
    torch.manual_seed(0)
    if family == "marian":
        tokenizer = transformers.MarianTokenizer(
            str(spm), str(spm), str(vocabulary_path), source_lang="en", target_lang="mul"
        )
        ids = dict.fromkeys(("pad_token_id", "decoder_start_token_id"), len(tokens) - 1) | {"eos_token_id": 0}
        network = transformers.MarianMTModel(transformers.MarianConfig(vocab_size=len(tokens), **ids, **sizes))
    else:
        nllb = family == "nllb"
        tokenizer = (
            transformers.NllbTokenizer(vocabulary) if nllb else transformers.M2M100Tokenizer(vocabulary_path, str(spm))
        )
        size = len(tokenizer) if nllb else len(tokens) + 108
        network = transformers.M2M100ForConditionalGeneration(transformers.M2M100Config(vocab_size=size, **sizes))
    network.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return network.eval(), tokenizer


@pytest.mark.filterwarnings("ignore:Recommended")
@pytest.mark.parametrize("family", ["marian", "nllb", "m2m"])
def test_teacher_prompt_and_first_token_match_transformers(family, test_set, tmp_path, monkeypatch):
    lines = test_set.sources[:12]
    network, tokenizer = save_random_model(family, tmp_path / "tiny", lines)
    convert_teacher(str(tmp_path / "tiny"), ("en", "fr"), tmp_path / "converted")
    with pytest.raises(SettingsError, match="does not support the language art"):
        HuggingFaceTeacher(tmp_path / "converted", ("en", "art"), 1, "cpu", 1)

    def run_reference(line):
        """Return the source tokens, target prefix and first logits in Transformers, prompted as its docs say."""
        if family == "marian":
            inputs, start = tokenizer(f">>fra<< {line}"), [tokenizer.pad_token_id]
        else:
            tokenizer.src_lang, target = ("eng_Latn", "fra_Latn") if family == "nllb" else ("en", "__fr__")
            inputs, start = tokenizer(line), [tokenizer.eos_token_id, tokenizer.convert_tokens_to_ids(target)]
        logits = network(torch.tensor([inputs["input_ids"]]), decoder_input_ids=torch.tensor([start])).logits[0, -1]
        return tokenizer.convert_ids_to_tokens(inputs["input_ids"]), tokenizer.convert_ids_to_tokens(start[1:]), logits

    calls, search, load = [], huggingface.run_ctranslate2, huggingface.load_ctranslate2

    def record_call(translator, sentences, beam, **options):
        calls.append((sentences, options["target_prefix"], outputs := search(translator, sentences, beam, **options)))
        return outputs

    monkeypatch.setattr(huggingface, "run_ctranslate2", record_call)
    # Random weights magnify int8's errors, which are larger on a processor without VNNI.
    monkeypatch.setattr(
        huggingface, "load_ctranslate2", lambda *arguments, **_: load(*arguments, compute_type="float32")
    )
    assert len(HuggingFaceTeacher(tmp_path / "converted", ("en", "fr"), 1, "cpu", 1).translate(lines)) == len(lines)
    ((sentences, prefixes, outputs),) = calls
    is_in_top_3 = []
    for index, (source, prefix, logits) in enumerate(map(run_reference, lines)):
        assert sentences[index] == source and (prefixes[index] if prefixes else []) == prefix
        is_in_top_3.append(
            tokenizer.convert_tokens_to_ids([*outputs[index], "</s>"][len(prefix)]) in logits.topk(3).indices
        )
    assert sum(is_in_top_3) >= 10


@pytest.mark.filterwarnings("ignore:Recommended")
def test_convert_teacher_loads_neither_remote_code_nor_pickle(test_set, tmp_path):
    network, _ = save_random_model("marian", directory := tmp_path / "tiny", test_set.sources)
    (directory / "model.safetensors").unlink()
    torch.save(network.state_dict(), directory / "pytorch_model.bin")
    with pytest.raises(ModelError, match="safetensors"):
        convert_teacher(str(directory), ("en", "de"), tmp_path / "converted")
    (directory / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (directory / "config.json").write_text(
        json.dumps({"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}})
    )
    with pytest.raises(ModelError, match="custom code"):
        convert_teacher(str(directory), ("en", "de"), tmp_path / "converted")
    assert not (tmp_path / "ran").exists()


@pytest.mark.hub
def test_t5_teacher_loads_by_name_and_from_ctranslate2_directory(tmp_path):
    nouns = ["house", "dog", "car", "book", "garden", "table", "tree", "window"]
    lines = [f"The {noun} is {adjective}." for noun in nouns for adjective in ("big", "small", "old", "new", "red")]
    (tmp_path / "text").write_text("\n".join(lines))
    arguments = ["train", tmp_path / "text", "--teacher", "google-t5/t5-small", "--out", tmp_path / "run"]
    arguments += ["--preset", "tiny", "--set", "student.steps=40", "--source-lang", "en", "--target-lang"]
    assert "only en to de, en to fr, en to ro" in run_cli_expecting_error(*arguments, "es")
    assert "Agreement" in run_cli(*arguments, "de")
    assert Translator.load(tmp_path / "run").translate("The house is old.") == "Das Haus ist alt."

    converted = shutil.copytree(next(tmp_path.glob("run/stages/convert-*")), tmp_path / "ct2")
    teacher = load_baseline_teacher(str(converted), ModelDirectory.open(tmp_path / "run"), "cpu", 1)
    assert teacher.translate(["The house is old.", "word " * 300]) == ["Das Haus ist alt.", ""]
