"""The views that every result has. An analysis overrides those that it can do better."""

from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import pandas as pd

from morpholens.cards.claims import finding_record
from morpholens.cards.report import Section, Table
from morpholens.core.results import Result, context
from morpholens.core.user_spelling import UserSpelling

WORD_COLUMNS = ("lemma", "form", "prediction", "first", "second", "runner_up", "before", "after")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Presentable(Result):
    """`id` and `title` are its section's."""

    id: ClassVar[str]
    title: ClassVar[str]
    spelling: UserSpelling = context(default_factory=UserSpelling)

    def blocks(self) -> list[Any]:
        """The paragraphs, figures and tables of its section."""
        return [Table(table, name.replace("_", " ").capitalize()) for name, table in self.tables.items()]

    def summary(self) -> list[str | Table]:
        """What the terminal shows."""
        return [Table(self.rows)]

    def as_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"rows": self.rows} | self.beside_rows()

    def heading(self) -> str:
        """The title of a page that shows this result alone."""
        system, data = self.facts.get("system"), self.facts.get("data")
        return self.title + (f" of {system}" if system else "") + (f" on {data}" if data else "")

    def subject(self) -> str:
        return " on ".join(filter(None, [self.facts.get("system"), self.facts.get("data")]))

    def section(self) -> Section:
        return Section(self.id, self.title, self.blocks(), self.findings)

    def beside_rows(self) -> dict[str, Any]:
        """The facts, the other tables and the findings, by name."""
        tables = {name: table for name, table in self.tables.items() if name != "rows"}
        return self.facts | tables | {"findings": list(map(finding_record, self.findings))}

    def as_written(self) -> Self:
        """With words in the code points of the user's table, so that the two can be joined."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        tables = {name: table for name, table in values.items() if isinstance(table, pd.DataFrame)}
        restored: Any = {name: self.spelling.restore_rows(table, WORD_COLUMNS) for name, table in tables.items()}
        return replace(self, **restored)

    def __repr__(self) -> str:
        tables = ", ".join(f"{name} ({len(table):,})" for name, table in self.tables.items())
        return "\n".join([f"<{self.title}; tables: {tables}>", *map(str, self.findings)])
