"""How the BiLSTM with attention is trained."""

from morpholens.modeling.training.recipes import Recipe, TrainingSet, fast_recipe


def fast(data: TrainingSet) -> Recipe:
    return fast_recipe(data, steps=3500, pace=0.3, input_feeding=False)


def paper(data: TrainingSet) -> Recipe:
    return Recipe(
        name="paper",
        epochs=22,
        batch_size=20,
        optimiser="adadelta",
        learning_rate=0.9,
        clip=5,
        config={"initialisation": "uniform", "dropout": 0.3},
        sort_targets=True,
        pace=0.85,
    )
