"""How MED is trained."""

from morpholens.modeling.training.recipes import Recipe, TrainingSet, fast_recipe


def fast(data: TrainingSet) -> Recipe:
    return fast_recipe(data, steps=4200, pace=0.33)


def paper(data: TrainingSet) -> Recipe:
    return Recipe(
        name="paper",
        epochs=50 if data.has_vectors else 20,
        batch_size=20,
        optimiser="adadelta",
        learning_rate=1.0,
        clip=1,
        config={"initialisation": "identity"},
        rho=0.95,
        keep_best=True,
        patience=10,
        pace=0.6,
    )
