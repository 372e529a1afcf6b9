import pytest
from hypothesis import given
from hypothesis import strategies as st

from morpholens.core.spelling import restore_letters, stand_ins


@pytest.mark.parametrize(
    ("output", "form"),
    [("senores", "señores"), ("seor", "señor"), ("setore", "señore"), ("gesenor", "geseñor")],
)
def test_an_unseen_letter_goes_back_in_its_place(output, form):
    assert restore_letters("señor", stand_ins("señor", list("enorst"), "eo"), output) == form


@given(st.text("abcñж7", min_size=1), st.text("abcd"))
def test_no_unseen_letter_is_lost_whatever_the_model_writes(lemma, output):
    form = restore_letters(lemma, stand_ins(lemma, list("abcd"), "a"), output)
    assert [c for c in form if c not in "abcd"] == [c for c in lemma if c not in "abcd"]


def test_an_unseen_turkish_capital_is_read_as_its_own_small_letter():
    assert "Irmak İl".translate(stand_ins("Irmak İl", list("aıilrmk E"), "aıi")) == "ırmak il"
