"""Makes and runs networks. Importing it registers the Auto classes and the `inflection` pipeline."""

from morpholens.modeling.registration import register

register()
