"""The one exception for what a user can put right."""


class InputError(ValueError):
    """A mistake in a file, name or option. Its message is one line that names the place and the cause."""
