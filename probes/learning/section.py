from morpholens.cards import figures
from morpholens.cards.report import Block, Figure
from morpholens.core.classes import OTHER
from morpholens.probes.classes import MAX_DRAWN_CLASSES
from morpholens.probes.learning.analysis import ClassesOverTraining

MIN_WORDS = 20


def blocks(result: ClassesOverTraining) -> list[Block]:
    classes, shares = result.scheme.classes, result.overgeneralisation
    drawn = [name for name in classes if name != OTHER and name in set(result.rows["gold_class"])][:MAX_DRAWN_CLASSES]
    curves = result.rows[result.rows["gold_class"].isin(drawn)].rename(columns={"gold_class": "class"})
    whole = curves[curves["final"] == "any"]
    by_final = curves[(curves["final"] != "any") & (curves["total"] >= MIN_WORDS)]
    wrong = shares[shares["gold_class"].isin(drawn) & shares["class"].isin(drawn)]
    wrong = wrong[wrong["class"] != wrong["gold_class"]]
    found: list[Block] = []
    if len(whole):
        chart = figures.curves(whole, "epoch", "accuracy", by="class", order=classes)
        found.append(
            Figure(chart, "Accuracy by class over training", "On a sample of training words. A band spans the seeds.")
        )
    if len(by_final):
        chart = figures.curves(by_final, "epoch", "accuracy", by="final", order=["vowel", "consonant"], panels="class")
        found.append(
            Figure(chart, "Accuracy by the lemma's final letter", "Where there are enough words.", folded=True)
        )
    if len(wrong):
        chart = figures.curves(wrong, "epoch", "share", by="class", order=classes, panels="gold_class")
        found.append(Figure(chart, "Overgeneralisation", "The share of each panel's words that get another class."))
    if result.overregularisation is not None and len(result.overregularisation):
        chart = figures.curves(result.overregularisation, "epoch", "share", by="counted", order=["types", "tokens"])
        caption = "The share of irregular training words that get a regular form, as in “goed”."
        found.append(Figure(chart, "Overregularisation", caption))
    if result.wug_by_epoch is not None:
        chart = figures.curves(result.wug_by_epoch, "epoch", "share", by="class", order=classes, panels="features")
        found.append(Figure(chart, "Classes given to nonce words over training", folded=True))
    return found or ["The data has no classes to follow."]
