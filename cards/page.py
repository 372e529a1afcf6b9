"""The HTML report: one file that needs no network, made of sections."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from morpholens.cards.claims import Claim, claims_of, finding_record, headlines
from morpholens.cards.report import Figure, Heading, Section, Table
from morpholens.cards.text import TEMPLATES
from morpholens.core.files import write_text

GLOSSARY: dict[str, str] = tomllib.loads(files("morpholens.cards").joinpath("glossary.toml").read_text("utf-8"))
Links = Sequence[Mapping[str, str]]  # For each block, its files' names with their addresses.


@dataclass(frozen=True)
class Rendered:
    """A section as the page needs it, which can be kept as JSON. `terms` are those of the glossary that it uses."""

    id: str
    title: str
    html: str
    terms: list[str]
    claims: list[Claim]
    finding_data: list[dict[str, Any]]

    @classmethod
    def of(cls, section: Section, links: Links = ()) -> Self:
        records = [finding_record(finding, section.titles) for finding in section.findings]
        terms = terms_in(" ".join([section.title, *map(_wording, section.blocks)]))
        return cls(section.id, section.title, section_html(section, links), terms, claims_of(section), records)

    @classmethod
    def from_json(cls, kept: Mapping[str, Any]) -> Self:
        return cls(**{**kept, "claims": [Claim(**claim) for claim in kept["claims"]]})


def section_html(section: Section, links: Links = ()) -> str:
    return TEMPLATES.get_template("section.html").render(section=section, links=links or [{}] * len(section.blocks))


def terms_in(text: str) -> list[str]:
    return [term for term in GLOSSARY if re.search(rf"(?<![\w-]){re.escape(term)}s?\b", text, re.IGNORECASE)]


def _wording(block: str | Heading | Figure | Table) -> str:
    if isinstance(block, str | Heading):
        return block if isinstance(block, str) else block.heading
    columns = block.rows.columns if isinstance(block, Table) else []
    return " ".join([block.title, block.caption, *(str(name).replace("_", " ") for name in columns)])


def write_report(path: Path, title: str, sections: Sequence[Rendered]) -> None:
    unexplained = dict(GLOSSARY)

    def new_terms(terms: Sequence[str]) -> list[tuple[str, str]]:
        return [(term, unexplained.pop(term)) for term in terms if term in unexplained]

    claims = [claim for section in sections for claim in section.claims]
    top = headlines(claims)
    page = TEMPLATES.get_template("report.html").render(
        title=title,
        sections=sections,
        headlines=top,
        others=[claim for claim in claims if claim not in top],
        terms_in=terms_in,
        new_terms=new_terms,
        version=version("morpholens"),
    )
    write_text(path, page)
