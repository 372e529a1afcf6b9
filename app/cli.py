"""The command line. Results go to standard output; progress and mistakes go to standard error."""

import gc
import inspect
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from morpholens import streaming
from morpholens.commands import data, experiments, judging, models, probing
from morpholens.core.errors import InputError
from morpholens.options import parts_of

COMMANDS: list[Callable] = [
    experiments.study, models.train, streaming.inflect, streaming.score, experiments.fill, experiments.elicit,
    models.push, judging.evaluate, judging.compare, judging.errors, probing.wug, probing.probe,
    probing.intervene, experiments.curve, experiments.reproduce,
]  # fmt: skip
DATA_COMMANDS: dict[str, Callable] = {"list": data.data_list, "show": data.data_show, "export": data.data_export}
ONLY_IN_PYTHON = {"config"}
HAVE_JSON = ("ResultFrame", "TrainingRun")  # The return types.
# By the first alternative of a parameter's annotation. Any other is text.
TYPES = {"bool": bool, "int": int, "float": float} | dict.fromkeys(
    ["Sequence[str]", "list[str]", "Sequence[SystemLike]"], list[str]
)
JSON = inspect.Parameter("json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation="bool")


def command_of(function: Callable) -> Callable:
    """A public function as typer wants it. Its keywords become options, and what it returns is printed."""
    signature, (description, lines) = inspect.signature(function), parts_of(function)
    parameters = [parameter for name, parameter in signature.parameters.items() if name not in ONLY_IN_PYTHON]
    if signature.return_annotation in HAVE_JSON:
        parameters.append(JSON)
    typed = [_for_typer(parameter, lines | {"json": "Print one JSON object."}) for parameter in parameters]

    def command(json: bool = False, **given: Any) -> None:
        _print(function(**{name: value for name, value in given.items() if value is not None}), json)

    command.__name__, command.__doc__ = function.__name__, description.partition("\n")[0]
    command.__signature__ = inspect.Signature(typed)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in typed}
    return command


def _for_typer(parameter: inspect.Parameter, lines: dict[str, str]) -> inspect.Parameter:
    name = parameter.name
    kind: Any = TYPES.get(str(parameter.annotation).split(" | ")[0], str)
    default = None if isinstance(parameter.default, tuple) else parameter.default
    if parameter.kind is parameter.KEYWORD_ONLY or name == "out":
        usage = typer.Option("--" + name.rstrip("_").replace("_", "-"), help=lines[name])
    else:
        metavar = name.upper() if default is parameter.empty else f"[{name.upper()}]"
        usage = typer.Argument(metavar=metavar, help=lines[name])
    annotation: Any = Annotated[kind | None if default is None else kind, usage]
    return parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _print(returned: Any, as_json: bool) -> None:
    if returned is None:
        return
    from morpholens.cards.report import Table
    from morpholens.cards.terminal import json_text, print_blocks
    from morpholens.result_frame import ResultFrame

    if isinstance(returned, ResultFrame):
        result = returned.result.as_written()
        content, blocks = result.as_json(), [] if as_json else [*result.summary(), *map(str, result.findings)]
    elif hasattr(returned, "summary"):
        content, blocks = returned, returned.summary()
    elif isinstance(returned, dict):
        content, blocks = returned, [Table(table, title) for title, table in returned.items()]
    else:
        content, blocks = {}, [str(returned)]
    if not as_json:
        print_blocks(blocks)
    elif content:  # Under `accelerate launch`, only the main process has any.
        print(json_text(content))


app = typer.Typer(
    help="Train inflection models, and see what they learnt and why they err.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
data_app = typer.Typer(help="List, describe and export data sets.", rich_markup_mode=None)
app.add_typer(data_app, name="data")
for function in COMMANDS:
    app.command()(command_of(function))
for name, function in DATA_COMMANDS.items():
    data_app.command(name)(command_of(function))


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
    except KeyboardInterrupt, typer.Abort:
        return 130
    finally:
        logger.removeHandler(handler)


def main() -> None:
    gc.set_threshold(200_000)  # At the default, collections take a quarter of the time of importing transformers.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    gc.freeze()  # Spares the last collection, on the way out.
    sys.exit(status)
