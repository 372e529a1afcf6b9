"""Colours, headlines, systems side by side, and Markdown."""

import html

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from morpholens.cards.claims import Claim, headlines
from morpholens.cards.figures import bars
from morpholens.cards.report import Figure, Section, Table
from morpholens.cards.side_by_side import side_by_side
from morpholens.cards.text import isolated, markdown
from morpholens.cards.theme import colours_of


def test_no_two_classes_share_a_colour_and_nothing_else_has_theirs():
    names = list(map(str, range(300)))
    of_classes = set(colours_of(names, True).values())
    assert len(of_classes) == 300 and of_classes.isdisjoint(colours_of(names[:30], False).values())


def test_headlines_are_the_most_important_on_each_topic_and_never_null():
    claims = [
        Claim(f"{topic}{n}", topic, rank, False, False, "", "") for rank, topic in enumerate("abcde") for n in "123"
    ]
    claims.append(Claim("null", "f", 9, True, False, "", ""))
    assert [claim.sentence for claim in headlines(claims)] == ["e1", "e2", "d1", "c1", "b1", "a1"]


def test_systems_share_figures_and_tables_and_keep_their_own_words():
    def part(share, *more):
        rows = pd.DataFrame({"cell": ["PL"], "share": [share], "total": [3]})
        figure = Figure(bars(rows, "cell", "share"), "Shares", f"For all. Of {share}.")
        return Section("x", "X", ["Method.", *more, figure, Table(rows, "Rows")])

    method, note, figure, table = side_by_side({"a": part(0.25), "b": part(0.75, "Its own.")}).blocks
    assert (method, note, figure.caption) == ("Method.", "b: Its own.", "For all. a: Of 0.25. b: Of 0.75.")
    assert table.shown().rows == [["a", "PL", "25.0%", "3"], ["b", "PL", "75.0%", "3"]]
    assert all(f">{text}<" in figure.svg for text in ("25.0%", "75.0%", "Shares"))


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text("ab1 _*`[]()<>&#;:/!~|\\é"))
def test_markdown_shows_any_text_as_it_is(text):
    line = f"x {text} x"
    rendered = MarkdownIt("commonmark").enable("strikethrough").renderInline(markdown(line))
    assert rendered == html.escape(line, quote=False)


def test_an_arabic_pattern_reads_from_the_right_as_a_whole():
    assert isolated("MASC CُCُوC: 5 <") == 'MASC <bdo dir="rtl">CُCُوC</bdo>: 5 &lt;'


def test_an_ordinary_sentence_needs_no_escapes_in_markdown():
    sentence = "Of 5 systems, my_model is best: 94.8% (A & B) on -(e)n!"
    assert markdown(sentence) == sentence
