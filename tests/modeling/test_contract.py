"""What every neural architecture promises."""

import json
import math
import os
import shutil

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file
from toy import in_worker, tiny_model, toy_rows
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    TokenizersBackend,
    pipeline,
)

import morpholens
from morpholens import InputError
from morpholens.core.models.vocabulary import BOS, EOS
from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.systems import protocol

WORDS = toy_rows(60, seed=1)
LEMMAS, CELLS = [*WORDS["lemma"], "a", "babadabalamahakatabu"], [*WORDS["features"], "FEM", "MASC"]
ODD = ["Señor", "</s>", "[FEM]", "Rote Bete", "007", "İstanbul", "жук"]


@pytest.fixture(scope="module", params=ARCHITECTURES)
def run(request, trained):
    return trained(request.param)


@pytest.fixture(scope="module")
def inflector(run):
    return morpholens.load(run)


def test_it_learns_the_toy_language(run, toy_file):
    assert morpholens.evaluate(run, toy_file)["accuracy"][0] > 0.8


def test_a_prediction_does_not_depend_on_its_batch(inflector):
    together = inflector.inflect(LEMMAS, CELLS)
    assert together == [inflector.inflect([lemma], [cell])[0] for lemma, cell in zip(LEMMAS, CELLS, strict=True)]
    assert together == inflector.inflect(LEMMAS[::-1], CELLS[::-1])[::-1]
    assert inflector.inflect([], []) == []


def test_n_best_is_distinct_led_by_inflect_and_scored_as_score_does(inflector):
    lemmas, cells = LEMMAS + ODD, CELLS + ["MASC"] * len(ODD)
    ranked = inflector.n_best(lemmas, cells)
    assert [beam[0].form for beam in ranked] == inflector.inflect(lemmas, cells)
    for lemma, cell, beam, two in zip(lemmas, cells, ranked, inflector.n_best(lemmas, cells, 2), strict=True):
        forms, scores = map(list, zip(*beam, strict=True))
        assert len(set(forms)) == len(forms)
        assert [candidate.form for candidate in two] == forms[:2]
        assert scores == sorted(scores, reverse=True)
        assert inflector.score([lemma] * len(forms), cell, forms) == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize(("beam", "use_cache", "side"), [(1, True, "right"), (5, True, "left"), (5, False, "right")])
def test_generate_equals_inflect(run, inflector, beam, use_cache, side):
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(run), AutoTokenizer.from_pretrained(run)
    batch = tokenizer(LEMMAS, CELLS, padding=True, padding_side=side, return_tensors="pt")
    ids = model.generate(**batch, num_beams=beam, use_cache=use_cache)
    assert tokenizer.batch_decode(ids, skip_special_tokens=True) == inflector.inflect(LEMMAS, CELLS, beam=beam)


def test_the_pipeline_equals_inflect_and_saves_no_code(run, inflector, tmp_path):
    rows = [{"lemma": lemma, "features": "der"} for lemma in LEMMAS + ODD]
    inflect = pipeline("inflection", model=str(run))
    assert [row["prediction"] for row in inflect(rows)] == inflector.inflect(LEMMAS + ODD, "MASC")
    assert len(inflect(rows[0], n_best=3)["candidates"]) == 3
    inflect.save_pretrained(tmp_path)
    assert {file.suffix for file in tmp_path.iterdir()} == {".json", ".safetensors"}
    assert pipeline("inflection", model=str(tmp_path))(rows[:5]) == inflect(rows[:5])
    torch.testing.assert_close(
        load_file(tmp_path / "model.safetensors"), load_file(run / "model.safetensors"), atol=0, rtol=0
    )
    assert morpholens.load(tmp_path).description == inflector.description


def test_seq2seq_trainer_trains_and_generates(run, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(run)
    model = AutoModelForSeq2SeqLM.from_pretrained(run, dropout=0.1)
    new = [("tata" + lemma, cell) for lemma, cell in zip(LEMMAS, CELLS, strict=True)]  # Known words keep their forms.
    rows = [tokenizer(lemma, cell, text_target=lemma + "mo") for lemma, cell in new]
    arguments = Seq2SeqTrainingArguments(
        tmp_path,
        max_steps=80,
        learning_rate=5e-3,
        predict_with_generate=True,
        report_to=[],
        use_cpu=True,
        save_strategy="no",
    )
    trainer = Seq2SeqTrainer(model, arguments, DataCollatorForSeq2Seq(tokenizer, model), rows, rows, tokenizer)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    result = trainer.predict(rows)
    assert result.metrics["test_loss"] < before / 3
    forms = tokenizer.batch_decode(result.predictions.clip(0), skip_special_tokens=True)
    assert sum(form.endswith("mo") for form in forms) > len(forms) / 2


def test_case_is_restored_and_unseen_letters_are_carried(inflector):
    (plain,) = inflector.inflect(["bad"], "MASC")
    assert inflector.inflect(["Bad", "BAD"], "MASC") == [plain.capitalize(), plain.upper()]
    for lemma, form in zip(ODD, inflector.inflect(ODD, "MASC"), strict=True):
        unseen = {letter for letter in lemma if letter.lower()[0] not in inflector.symbols}
        assert unseen <= set(form.lower() + form + " ")  # A space goes if the model drops all that follows it.
    assert "ñ" not in inflector.raw().inflect(["bañ"], "MASC")[0]
    assert inflector.count_unseen(["bañ", "Bad"], ["MASC", "DU"]) == {
        "rows_with_unseen_tags": 1,
        "rows_with_unseen_letters": 1,
    }
    assert inflector.score(["bad"], "MASC", ["badж"]) == [-math.inf]


def test_mistakes_are_refused(inflector):
    with pytest.raises(InputError, match=r"'DU'.*FEM, MASC, NEUT"):
        inflector.inflect(["bad"], ["MASC;DU"])
    assert inflector.inflect(["bad"], ["MASC;DU"], ignore_unseen_tags=True) == inflector.inflect(["bad"], ["gen=masc"])
    with pytest.raises(InputError, match=r"257.*256"):
        inflector.inflect(["a" * 257], "MASC")
    assert inflector.inflect(["ba" * 128], "MASC")[0]
    with pytest.raises(InputError, match=r"6.*5"):
        inflector.n_best(["bad"], "MASC", 6)
    with pytest.raises(InputError, match="2 lemmas but 1"):
        inflector.inflect(["bad", "bid"], ["MASC"])
    with pytest.raises(InputError, match="empty"):
        inflector.inflect([" "], "MASC")


def test_text_is_never_taken_for_a_token(run):
    tokenizer = AutoTokenizer.from_pretrained(run)
    tokens = tokenizer.convert_ids_to_tokens(tokenizer("</s>[FEM]", "MASC")["input_ids"])
    assert (tokens[0], tokens.count("</s>"), tokens.count("[FEM]"), len(tokens)) == ("[MASC]", 1, 0, 11)


def plain_beam_search(model, source, width):
    """One word, no cache, no early stop."""
    vocabulary, live, done = model.config.vocabulary, [(0.0, [BOS])], []
    for step in range(model.config.max_form_length + 1):
        last = step == model.config.max_form_length
        tokens = [EOS] if last else [t for t in range(len(vocabulary.tokens)) if t not in model.config.never_generated]
        grown = []
        for score, ids in live:
            scores = (
                model(torch.tensor([source]), decoder_input_ids=torch.tensor([ids]))
                .logits[0, -1]
                .log_softmax(-1)
                .tolist()
            )
            grown += [(score + scores[t], [*ids, t]) for t in tokens if step or t != EOS]
        grown.sort(reverse=True)
        done += [h for h in grown[:width] if h[1][-1] == EOS]
        live = [h for h in grown if h[1][-1] != EOS][:width]
    return [vocabulary.text(ids) for _, ids in sorted(done, reverse=True)[:width]]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@torch.no_grad()
def test_the_search_equals_a_plain_beam_search_on_an_untrained_model(architecture):
    model = tiny_model(architecture, max_form_length=5)
    model.output.weight *= 4
    model.output.bias[EOS] += 2
    inflector, lemmas = model.inflector(), LEMMAS[-12:]
    plain = [plain_beam_search(model, model.config.vocabulary.source(lemma, ["FEM"]), 3) for lemma in lemmas]
    assert [[c.form for c in beam] for beam in inflector.n_best(lemmas, "FEM", beam=3)] == plain
    assert inflector.inflect(lemmas, "FEM", beam=3) == [forms[0] for forms in plain]
    assert all(inflector.inflect(lemmas, "FEM", beam=1))


def test_generate_finds_forms_much_longer_than_the_lemma(tmp_path):
    rows = pd.DataFrame([("a", "PL", "abcdefghijklmnopqrst")] * 40, columns=["lemma", "features", "form"])
    morpholens.train({"train": rows, "validation": rows}, tmp_path, architecture="lstm", epochs=30)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    ids = AutoModelForSeq2SeqLM.from_pretrained(tmp_path).generate(**tokenizer(["a"], ["PL"], return_tensors="pt"))
    assert tokenizer.batch_decode(ids, skip_special_tokens=True) == ["abcdefghijklmnopqrst"]


@pytest.mark.parametrize("damage", ["cut", "missing weight", "config", "newer", "foreign"])
def test_a_damaged_checkpoint_is_refused(trained, tmp_path, cli, damage):
    run = shutil.copytree(trained(), tmp_path / "run")
    weights, config = run / "model.safetensors", json.loads((run / "config.json").read_text())
    if damage == "cut":
        weights.write_bytes(weights.read_bytes()[:5000])
    elif damage == "missing weight":
        save_file({name: w.clone() for name, w in list(load_file(weights).items())[1:]}, weights)
    else:
        change = {
            "config": {"hidden_size": "x"},
            "newer": {"format_version": 99},
            "foreign": {"model_type": "bert"},
        }
        (run / "config.json").write_text(json.dumps(config | change[damage]))
    assert len(cli("inflect", run, "bad", "MASC", status=2).err.splitlines()) == 1


@pytest.mark.parametrize("words_per_new_worker", [1, 1_000_000])
def test_a_large_batch_gives_the_same_results_in_shares(inflector, monkeypatch, two_cores, words_per_new_worker):
    lemmas, cells = LEMMAS + ODD, CELLS + ["MASC"] * len(ODD)
    forms = inflector.inflect(lemmas, cells)
    scores = inflector.score(lemmas, cells, forms)
    process, forms_there = in_worker(lambda: (os.getpid(), inflector.inflect(lemmas, cells)))
    assert process != os.getpid()
    assert forms_there == forms

    monkeypatch.setattr("morpholens.modeling.neural_inflector.WORDS_PER_SHARE", 10)
    monkeypatch.setattr("morpholens.modeling.neural_inflector.WORDS_PER_NEW_WORKER", words_per_new_worker)
    monkeypatch.setattr("morpholens.core.worker_pool.Pool.count_ready", lambda _: 0)
    places = inflector._on_all_cores(inflector.queries(WORDS), lambda rows: rows)
    assert places == [list(range(30)), list(range(30, 60))]
    assert inflector.inflect(lemmas, cells) == forms
    assert inflector.score(lemmas, cells, forms) == pytest.approx(scores, abs=1e-3)


def test_it_has_the_capabilities_that_analyses_ask_for(inflector):
    for capability in (protocol.Scores, protocol.Ensembles, protocol.Described, protocol.HasActivations):
        assert isinstance(inflector, capability)
    assert isinstance(inflector, protocol.Steerable) == (inflector.description.architecture == "lstm")


def test_copies_keep_the_beam_the_repairs_and_the_source(inflector):
    changed = inflector.raw().with_beam(2)
    changed.epochs = [77]
    for other in (changed.member(0), changed.untrained(), changed.with_weights({}), changed.ensemble([changed])):
        assert (other.beam, other.repairs, other.epochs, type(other)) == (2, False, [77], type(inflector))
    assert changed.member(0).name == inflector.name


def test_encode_gives_the_ids_of_a_call_and_the_bare_file_refuses(run):
    tokenizer = AutoTokenizer.from_pretrained(run)
    ids = tokenizer.encode("Bad", "der")
    assert ids == tokenizer("Bad", "der")["input_ids"]
    assert tokenizer.convert_ids_to_tokens(ids) == ["[MASC]", "b", "a", "d", "</s>"]
    assert tokenizer.tokenize("Bad", "der") == ["[MASC]", "b", "a", "d"]
    fallback = TokenizersBackend.from_pretrained(run)  # What AutoTokenizer gives without our import.
    assert fallback.decode(ids[1:], skip_special_tokens=True) == "bad"
    for text in (["bad", "MASC"], ["b"], ["</s>"]):
        with pytest.raises(Exception, match=r"import morpholens\.modeling"):
            fallback(*text)


def test_seq2seq_trainer_trains_in_bfloat16(run, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(run)
    model = AutoModelForSeq2SeqLM.from_pretrained(run)
    rows = [tokenizer("ta" + lemma, "FEM", text_target=lemma + "mo") for lemma in LEMMAS[:4]]
    arguments = Seq2SeqTrainingArguments(
        tmp_path, max_steps=3, learning_rate=2e-3, bf16=True, predict_with_generate=True, report_to=[], use_cpu=True
    )
    trainer = Seq2SeqTrainer(model, arguments, DataCollatorForSeq2Seq(tokenizer, model), rows, rows, tokenizer)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before
    saved = load_file(tmp_path / "checkpoint-3/model.safetensors")
    assert set(saved) == set(load_file(run / "model.safetensors"))
    model.load_state_dict(saved)  # As it does to resume.


def replica_of(module):
    """As `torch.nn.parallel.replicate` makes one for each GPU: its weights are plain attributes."""
    replica = module._replicate_for_data_parallel()
    for name, child in module.named_children():
        setattr(replica, name, replica_of(child))
    for name, parameter in module.named_parameters(recurse=False):
        setattr(replica, name, parameter.clone())
    return replica


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_data_parallel_replica_gives_the_models_gradients(architecture):
    model = tiny_model(architecture)
    batch = {"input_ids": torch.tensor([[18, 4, 5, EOS]]), "labels": torch.tensor([[4, 5, 6, EOS]])}
    gradients = (torch.autograd.grad(m(**batch).loss, list(model.parameters())) for m in (model, replica_of(model)))
    torch.testing.assert_close(*gradients)


@torch.no_grad()
def test_hidden_states_are_the_traced_ones_in_forward_and_in_generate(run, inflector):
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(run), AutoTokenizer.from_pretrained(run)
    batch = tokenizer(["bad", "lamutu", "tik"], "FEM", padding=True, padding_side="left", return_tensors="pt")
    options = {"output_hidden_states": True, "return_dict_in_generate": True}
    generated = model.generate(**batch, num_beams=1, **options)
    output = model(**batch, decoder_input_ids=generated.sequences[:, :-1], output_hidden_states=True)

    (trace,) = inflector.traces(pd.DataFrame({"lemma": ["tik"], "features": "FEM"}))
    traced = torch.from_numpy(trace.values["h"][0, :, :, 0])
    encoded = torch.stack(output.encoder_hidden_states)
    torch.testing.assert_close(encoded[:, 2, -traced.shape[1] :], traced, atol=1e-5, rtol=0)
    assert not encoded[:, 2, : -traced.shape[1]].any()
    torch.testing.assert_close(generated.encoder_hidden_states, output.encoder_hidden_states)
    by_step = torch.cat([torch.stack(layers) for layers in generated.decoder_hidden_states], 2)
    torch.testing.assert_close(by_step, torch.stack(output.decoder_hidden_states))
    if inflector.description.architecture == "lstm":
        torch.testing.assert_close(model.output(output.decoder_hidden_states[-1]), output.logits, atol=1e-4, rtol=0)
    assert len(model.generate(**batch, **options).decoder_hidden_states[0][0]) == 3 * inflector.beam
