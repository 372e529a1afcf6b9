"""Networks as transformers' models, configs, tokenizer and pipeline. Nothing else in `modeling` imports it early."""

import transformers  # noqa: F401  # First, since the hook that it sets off imports the modules of this package.
