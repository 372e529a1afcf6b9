"""Makes and runs networks. Importing it registers the Auto classes and the `inflection` pipeline with transformers.

Importing transformers takes longer than all else that a small job does, so that waits until something asks for it.
"""

import wrapt

wrapt.register_post_import_hook("morpholens.modeling.huggingface.registration:register", "transformers")
