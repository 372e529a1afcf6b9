"""The command line. Results go to standard output; progress and mistakes go to standard error."""

import gc
import logging
import os
import sys

import typer

from morpholens.commands import analysing, data, experiments, models
from morpholens.core.errors import InputError

app = typer.Typer(
    help="Train inflection models, and see what they learnt and why they err.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (*models.COMMANDS, *analysing.COMMANDS, *experiments.COMMANDS):
    app.command()(command)
app.add_typer(data.app, name="data")


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    logger, handler = logging.getLogger("morpholens"), logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        return app(arguments or ["--help"], "morpholens", standalone_mode=False) or 0
    except BrokenPipeError:  # As in `morpholens ... | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError, typer.TyperException) as error:
        message = error.format_message() if isinstance(error, typer.TyperException) else str(error)
        print("morpholens:", " ".join(message.splitlines()), file=sys.stderr)
        return 2
    except (KeyboardInterrupt, typer.Abort):
        return 130
    finally:
        logger.removeHandler(handler)


def main() -> None:
    gc.set_threshold(200_000)  # At the default, collections take a quarter of the time of importing transformers.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    gc.freeze()  # Spares the last collection, on the way out.
    sys.exit(status)
