"""Makes and runs inflectors. Importing it registers the Auto classes and the `inflection` pipeline."""

from morpholens.modeling.architectures import register

register()
