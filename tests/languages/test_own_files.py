import json

import pytest
from toy import toy_rows
from transformers import AutoTokenizer

import morpholens
import morpholens.modeling
from morpholens import InputError
from morpholens.languages import language_named

FILE = """code = "qaa"
[tag_aliases]
she = "fem"
[classes]
tags = ["MASC", "FEM", "NEUT"]
patterns = [["long", "~", "~en"], ["short", "~", "~*"]]
"""


@pytest.mark.parametrize(
    ("name", "code"), [("tur", "tr"), ("FI", "fi"), ("ger", "de"), ("Navajo", "nv"), ("evn", "evn"), ("qab", "qab")]
)
def test_any_iso_639_code_is_a_language(name, code):
    assert language_named(name).code == code


@pytest.mark.parametrize("architecture", ["analogy", "lstm"])
def test_a_users_file_is_saved_with_the_model(architecture, tmp_path):
    file, rows = tmp_path / "toyish.toml", toy_rows(60)
    file.write_text(FILE, encoding="utf-8-sig")
    morpholens.train(
        rows, tmp_path / "run", architecture=architecture, language=file, epochs=(architecture == "lstm") or None
    )
    file.unlink()
    model = morpholens.load(tmp_path / "run")
    assert model.inflect(["bad"], "she") == model.inflect(["bad"], "FEM")
    assert {"long", "short"} <= set(morpholens.evaluate(model, rows, split="all")["group"])
    assert "toyish" not in json.dumps(model.description.to_config())
    if architecture == "lstm":
        tokenizer = AutoTokenizer.from_pretrained(tmp_path / "run")
        assert tokenizer.encode("bad", "she") == tokenizer.encode("bad", "FEM")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("vowels = 'a'", "'code' is missing"),
        ("code = 'toyish'", "no ISO 639 code"),
        ("code = tr", "line 1"),
        ("code = 'tr'\nvowel = 'a'", "'vowel' is not one of code"),
        ("code = 'tr'\n[wug]\nratings = '/etc/passwd'", "'wug' is not one of"),
        ("code = 'tr'\nvowels = ['a']", "should be text"),
        ("code = 'tr'\nalternations = [['a']]", "a list of 2"),
        ("code = 'tr'\nauxiliary = '('", "no regular expression"),
        ("code = 'tr'\nspelling_rules = [['a', '\\1']]", "cannot replace"),
        ("code = 'tr'\n[classes]\ntags = []\npatterns = [['x', '~', '~~']]", "more ~ than"),
    ],
)
def test_a_wrong_file_is_refused_with_its_fault(content, message, tmp_path):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(InputError, match=f"mine.toml: .*{message}"):
        language_named(tmp_path / "mine.toml")
