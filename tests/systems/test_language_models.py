"""Prompted models, against plain loops over transformers' own interface."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import regex
import torch
import transformers
from tiny_language_models import language_model, saved
from toy import toy_rows

import morpholens
from morpholens import InputError
from morpholens.core.models.prompt import Prompt
from morpholens.core.models.sites import ANSWER, LEMMA, TAGS, Site
from morpholens.languages import get_language
from morpholens.systems.tag_names import in_words

ROWS = toy_rows(200)
DATA = {"train": ROWS[:120], "validation": ROWS[120:160], "test": ROWS[160:]}
WORDS = ROWS[110:130]


@pytest.fixture(scope="module", params=["gpt2", "llama", "chat", "t5"])
def pair(request):
    return language_model(request.param, spread=0.3)


def ends_a_word(tokenizer, token):
    return token == tokenizer.eos_token_id or not regex.match(r"[\p{L}\p{M}\p{N}'’\ufffd-]", tokenizer.decode([token]))


@torch.no_grad()
def plain_score(model, tokenizer, text, form, separator=" "):
    ids = tokenizer(text, add_special_tokens=not tokenizer.chat_template)["input_ids"]
    target = tokenizer(form if model.config.is_encoder_decoder else separator + form, add_special_tokens=False)[
        "input_ids"
    ]
    if model.config.is_encoder_decoder:
        logits = model(torch.tensor([ids]), decoder_input_ids=torch.tensor([[2, *target]])).logits[0]
    else:
        logits = model(torch.tensor([ids + target])).logits[0, len(ids) - 1 :]
    predicted = logits.log_softmax(-1)
    ends = [token for token in range(len(tokenizer)) if ends_a_word(tokenizer, token)]
    return float(predicted[range(len(target)), target].sum() + predicted[-1, ends].logsumexp(0))


def test_scores_and_replies_equal_a_plain_loop_in_any_batch(pair, monkeypatch):
    model, tokenizer = pair
    system = morpholens.load(pair, prompt="{features} {lemma}:", shots=2, draws=1, examples=DATA)
    texts, separator = system.prompts(WORDS), "" if tokenizer.chat_template else " "
    expected = [plain_score(*pair, text, form, separator) for text, form in zip(texts, WORDS["form"], strict=True)]
    assert system.score(WORDS, None, WORDS["form"]) == pytest.approx(expected, abs=1e-3)
    replies = system.answers(WORDS)["reply"].tolist()
    assert len(set(replies)) > 1
    for text, reply in zip(texts, replies, strict=True):
        ids = tokenizer(text, add_special_tokens=not tokenizer.chat_template, return_tensors="pt")["input_ids"]
        generated = model.generate(ids, max_new_tokens=26)[0, 1 if model.config.is_encoder_decoder else ids.shape[1] :]
        assert tokenizer.decode(generated).startswith(reply.rstrip("\ufffd"))

    monkeypatch.setattr("morpholens.modeling.pretrained.batches.MOST_WORDS", 1)
    spaced = morpholens.load(pair, prompt="{features} {lemma}: ", shots=2, draws=1, examples=DATA)
    assert spaced.score(WORDS, None, " " + WORDS["form"]) == pytest.approx(expected, abs=1e-3)
    assert spaced.answers(WORDS[::-1])["reply"].tolist() == replies[::-1]


def test_activations_are_the_hidden_states_and_can_be_replaced(pair):
    model, tokenizer = pair
    system = morpholens.load(pair, prompt="{features} {lemma} is", shots=1, draws=1, examples=DATA)
    read = system.read_sites(WORDS)
    assert list(read) == [Site(layer, position) for position in (TAGS, LEMMA, ANSWER) for layer in (1, 2)]
    for row in (0, 7):
        (text,) = system.prompts(WORDS[row : row + 1])
        tokens = tokenizer(text, add_special_tokens=not tokenizer.chat_template, return_tensors="pt")
        stack = model.get_encoder() if model.config.is_encoder_decoder else model
        states = stack(tokens["input_ids"], output_hidden_states=True).hidden_states[1][0].detach()
        last_piece = tokens.char_to_token(
            text.rindex(WORDS["lemma"].iloc[row] + " is") + len(WORDS["lemma"].iloc[row]) - 1
        )
        np.testing.assert_allclose(read[Site(1, LEMMA)][row], states[last_piece], atol=1e-3)
    before = system.inflect(WORDS)
    for site, values in read.items():
        assert system.inflect_with(WORDS, {site: values}) == before
    noise = np.random.default_rng(0).standard_normal(read[Site(1, ANSWER)].shape, np.float32) * 100
    assert system.inflect_with(WORDS, {Site(1, ANSWER): noise}) != before


def test_n_best_is_ranked_by_score_also_over_draws():
    system = morpholens.load(language_model("gpt2", spread=0.3), shots=1, draws=2, examples=DATA)
    for (lemma, cell, _), ranked in zip(WORDS[:2].values, system.n_best(WORDS[:2], n=3), strict=True):
        forms, scores = map(list, zip(*ranked, strict=True))
        assert (len(set(forms)), scores) == (3, sorted(scores, reverse=True))
        assert system.score([lemma] * 3, cell, forms) == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize(
    ("reply", "inner", "has_ended", "form"),
    [
        (" walked.", "", False, "walked"),
        (' **"Bäume"', "", False, "Bäume"),
        (" gave up\n", "", False, "gave"),
        ('gave up"', " ", False, "gave up"),
        (" l'eau-de-vie,", "", False, "l'eau-de-vie"),
        (" كِتَاب", "", True, "كِتَاب"),
        (" aaaa", "", False, ""),
        (" ...walked", "", False, ""),
        (" - ", "", False, ""),
        ("", "", True, ""),
    ],
)
def test_the_form_is_cut_by_the_stated_rule(reply, inner, has_ended, form):
    assert Prompt("", " ", inner, 9).form_in(reply, has_ended) == form


def test_examples_are_training_rows_of_other_lemmas_and_draws_are_seeds():
    train = pd.concat([DATA["train"][:4], DATA["train"][:4].assign(features="DU")])
    system = morpholens.load(
        language_model("gpt2"), prompt="{lemma}/{features}=", shots=6, examples=DATA | {"train": train}
    )
    assert system.seeds == [1, 2, 3]
    lemma = train["lemma"].iloc[0]
    by_draw = [system.member(index).prompts([lemma.upper()], "DU")[0].splitlines() for index in range(3)]
    for *examples, word in by_draw:
        assert word == f"{lemma.upper()}/DU="
        assert sorted(examples) == sorted(f"{a}/{b}= {c}" for a, b, c in train.values if a != lemma)
        assert all("/DU=" in example for example in examples[3:])
    assert len(set(map(tuple, by_draw))) > 1


def test_default_prompts_spell_tags_out_and_use_the_chat_template():
    assert morpholens.load(language_model("gpt2")).prompts(["Kuh"], "N;PL;DAT") == ["dative plural of Kuh:"]
    assert morpholens.load(language_model("chat")).prompts(["go"], "V;PST") == [
        '<s>user\nWhat is the past tense of "go"?</s><s>assistant:The past tense of "go" is "'
    ]
    assert in_words("MASC", get_language("de")) == "masculine plural"
    assert in_words("V;3;SG;XYZ", get_language(None)) == "third person singular XYZ form"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": "no word"}, "lacks {lemma}"),
        ({"prompt": "{lemma} {form}"}, "must not hold"),
        ({"prompt": "{lemma} {"}, "brace twice"),
        ({"prompt": "{lemma} {lemma.__class__}"}, "have only lemma, features"),
        ({"shots": 1}, "name their data"),
        ({"shots": 121, "examples": DATA}, "only 120 training rows"),
        ({"shots": 110, "examples": DATA}, "fewer --shots"),
        ({"draws": 2}, "needs --shots"),
    ],
)
def test_a_wrong_prompt_is_refused(options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        morpholens.load(language_model("gpt2"), **options).inflect(["xyz"], "FEM")


def test_a_word_is_never_read_as_a_special_token_and_a_prompt_is_never_ignored():
    with pytest.raises(InputError, match="holds </s>"):
        morpholens.load(language_model("gpt2")).inflect(["a</s>"], "FEM")
    with pytest.raises(InputError, match="--shots is for a language model"):
        morpholens.evaluate(lambda lemmas, features: lemmas, DATA, shots=2)


def test_errors_keep_the_reply_and_count_those_without_a_form(tmp_path, cli):
    folder = saved("gpt2", tmp_path / "model", spread=0.3)
    ROWS.assign(gloss="thing").to_csv(tmp_path / "rows.tsv", sep="\t", index=False)
    prompt = ["--prompt", "{gloss}: {lemma}", "--shots", 1, "--draws", 2]
    found = cli("errors", folder, tmp_path / "rows.tsv", *prompt, "--json").json
    assert (found["trained_on"], found["is_pretrained"], found["pooled_seeds"]) == (None, True, 2)
    empty = [row for row in found["errors"] if not row["prediction"]]
    assert empty and all(row["categories"] == ["no-form"] for row in empty)
    assert all(row["prediction"] in row["reply"].replace("\ufffd", "") for row in found["errors"])
    assert "nonce words are the test" in cli("evaluate", folder, tmp_path / "rows.tsv").out
    words = ["--input", tmp_path / "rows.tsv", "--prompt", "{gloss}: {lemma}"]
    assert "reply" in cli("inflect", folder, *words).out.splitlines()[0]
    assert len(cli("score", folder, *words).out.splitlines()) == 201


def test_only_safetensors_are_opened_no_code_is_run_and_the_size_comes_first(hub, tmp_path, cli):
    files = {file.name: file.read_bytes() for file in saved("gpt2", tmp_path).iterdir()}
    config = json.loads(files["config.json"])
    code = {"evil.py": f"open({str(tmp_path / 'ran')!r}, 'w')".encode()}
    remote = config | {"model_type": "evil", "auto_map": {"AutoConfig": "evil.C", "AutoModelForCausalLM": "evil.M"}}
    repositories = {
        "has no safetensors": {"config.json": files["config.json"], "pytorch_model.bin": b"pickle"},
        "code of its own": files | code | {"config.json": json.dumps(remote).encode()},
        "no causal or seq2seq": files | {"config.json": b'{"model_type": "bert"}'},
        "lacks weights": files | {"config.json": json.dumps(config | {"n_layer": 3}).encode()},
    }
    for number, (message, content) in enumerate(repositories.items()):
        hub.repos["model", f"them/lm{number}"] = {"files": content, "private": False}
        assert message in cli("inflect", f"them/lm{number}", "bad", "FEM", status=2).err
    assert not (tmp_path / "ran").exists()
    hub.repos["model", "them/good"] = {"files": files, "private": False}
    assert ["Downloading them/good: 0.3 MB" in cli("inflect", "them/good", "bad").err for _ in range(2)] == [
        True,
        False,
    ]


def test_a_study_sets_any_mix_of_systems_side_by_side(tmp_path):
    table = DATA["test"].assign(prediction=DATA["test"]["form"])
    models = [saved("llama", tmp_path / "tiny", spread=0.3), "transformer", table]
    report = morpholens.study(DATA, tmp_path / "study", model=models, epochs=1, shots=1, draws=1, language="de")
    record = json.loads((report.parent / "record.json").read_text())
    assert list(record["seeds"])[:3] == ["tiny", "predictions", "transformer"]
    assert record["finding_data"][0]["system"] == "predictions"
    assert "tiny may have seen the real words" in report.read_text()
    assert {found["system"] for found in record["finding_data"] if found.get("method") == "erasure"} == {
        "tiny",
        "transformer",
    }


def test_distilgpt2_knows_past_tenses_and_a_bare_stem_gains_nothing(downloaded):
    folder = downloaded("distilbert/distilgpt2")
    pipeline = transformers.pipeline("text-generation", str(folder), device="cpu")
    system = morpholens.load(pipeline, prompt="Today I {lemma}. Yesterday I")
    text, forms = "Today I walk. Yesterday I", ["walk", "walked", "wugg", "wugged"]
    scores = system.score(["walk"] * 4, "V;PST", forms)
    assert scores == pytest.approx(
        [plain_score(pipeline.model, pipeline.tokenizer, text, form) for form in forms], abs=1e-3
    )
    assert scores[1] > scores[2]
