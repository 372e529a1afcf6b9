"""How the LSTM is trained."""

from dataclasses import replace

from morpholens.modeling.training.recipes import Recipe, TrainingSet, fast_recipe


def fast(data: TrainingSet) -> Recipe:
    recipe = fast_recipe(data, steps=3500, pace=0.2, input_feeding=False)
    return replace(recipe, learning_rate=1.2e-2, warm_up=0.2, clip=10)


def paper(data: TrainingSet) -> Recipe:
    return Recipe(
        name="paper",
        epochs=25,
        batch_size=64,
        optimiser="adadelta",
        learning_rate=1.0,
        clip=5,
        config={"initialisation": "uniform", "dropout": 0.1},
        sort_targets=True,
        pace=0.22,
    )
