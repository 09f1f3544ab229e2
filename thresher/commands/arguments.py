"""The arguments that commands share, and the flags that are made from the settings model."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_origin

import typer
from pydantic import BaseModel

from thresher.records import Format

EXIT_INTERRUPTED = 130
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The crawl's folder.", show_default=False)]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the records.")]
ScorerOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODULE:FUNCTION",
        help="Your own function from a list of pages to their relevance. It is never saved, so give it to every run. "
        "built-in goes back to the topic.",
    ),
]
_Command = TypeVar("_Command", bound=Callable[..., None])


def with_flags(*groups: type[BaseModel]) -> Callable[[_Command], _Command]:
    """Give a command a flag for each setting in these groups. It receives them as text, in `**flags`."""

    def add_flags(command: _Command) -> _Command:
        parameters = [
            parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "flags"
        ]
        for name, field in (item for group in groups for item in group.model_fields.items()):
            flag: Any = field.json_schema_extra
            is_list = get_origin(field.annotation) is list
            note = " May be repeated." if is_list else "" if field.default is None else f"  [default: {field.default}]"
            option = typer.Option(
                flag["flag"], metavar=flag["value"], help=f"{field.description}{note}", show_default=False
            )
            annotation = Annotated[list[str] | None, option] if is_list else Annotated[str | None, option]
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            )
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return add_flags
