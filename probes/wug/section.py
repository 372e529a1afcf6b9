from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Heading, Table
from morpholens.cards.text import joined
from morpholens.probes.wug.analysis import GROUP_CAPTION, LISTED_WORDS, WugTest

SPEAKERS = (
    "Correlation with speakers, with 95% intervals over words and seeds. Class frequencies alone give a high r; "
    "r within counts only what depends on the word."
)


def blocks(result: WugTest) -> list[Block]:
    shares, rows, classes = result.shares, result.rows, result.scheme.classes
    is_plain = shares["compound"] == ""
    shares = shares.assign(condition=shares["features"].where(is_plain, shares["compound"]) + " " + shares["group"])
    plain, compounds = shares[is_plain], shares[~is_plain]
    words = ", ".join(rows.loc[rows["compound"] == "", "lemma"].unique()[:LISTED_WORDS])
    chosen = plain.loc[plain["share"] > 0, ["condition", "class", "share", "interval"]]
    found: list[Block] = [
        joined(f"The system inflects words that do not exist: {words}.", str(result.notes)),
        Figure(figures.stacked(plain, "condition", classes), "The classes of its answers, over all seeds."),
        Table(chosen, "Intervals allow for words and seeds.", folded=True),
    ]
    if len(compounds):
        chart = figures.stacked(compounds, "condition", classes)
        found.append(Figure(chart, "The same words as the heads of compounds."))
    if len(result.group_effect):
        found.append(Table(result.group_effect, GROUP_CAPTION, folded=True))
    if len(result.speakers):
        found.append(Table(result.speakers, SPEAKERS))
    if result.rated_forms is not None:
        chart = figures.named_points(result.rated_forms, "probability", "rating", "form", by="group", panels="system")
        found += [
            result.ratings_table(),
            Figure(chart, "Each form's rating, by the probability that a system gives it."),
        ]
    if "reason" in rows:
        found.append(Table(rows[["lemma", "features", "prediction", "reason"]], "Why it answers so.", folded=True))
    if result.enforced:
        found += [Heading(result.enforced.title), *result.enforced.blocks()]
    return found
