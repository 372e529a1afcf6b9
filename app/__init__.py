"""Train inflection models in minutes, and see what they learnt and why they err.

Each function is imported on first use, so that `import morpholens` loads neither torch nor transformers.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
