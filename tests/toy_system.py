"""A new kind of system, whole: it inherits nothing, and is listed nowhere."""

from morpholens.core.rows import with_predictions

SUFFIXES = {1: {"FEM": "en", "NEUT": "s", "MASC": "e"}, 2: {"FEM": "en", "NEUT": "e", "MASC": "e"}}


class ByGender:
    """Each seed adds a suffix for each gender. The second is wrong about neuters."""

    name, seeds = "by gender", [1, 2]

    def inflect(self, lemmas, features=None, seed=1):
        return [lemma + SUFFIXES[seed][gender] for lemma, gender in zip(lemmas, features, strict=True)]

    def predict(self, rows):
        return with_predictions(
            rows, {seed: self.inflect(rows["lemma"], rows["features"], seed) for seed in self.seeds}
        )
