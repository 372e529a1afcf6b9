"""Makes and runs networks. Importing it registers the Auto classes and the `inflection` pipeline with transformers.

Importing transformers takes longer than all else that a small job does, so that waits until something asks for it.
"""

import os

import wrapt

# oneDNN compiles code for each shape of a product. Words' lengths make more shapes than its default of 1,024 holds.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "4096")

wrapt.register_post_import_hook("morpholens.modeling.huggingface.registration:register", "transformers")
