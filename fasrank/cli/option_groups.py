"""Let several commands share a group of options, which Typer cannot do by itself."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, get_args, get_type_hints, is_typeddict


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show each parameter whose type is a `TypedDict` as one option for each of its keys.

    The keys are annotated as Typer's parameters are. The command receives a dictionary of the options that were given.
    """
    groups: dict[str, list[str]] = {}
    shown = []
    for parameter in inspect.signature(command).parameters.values():
        if is_typeddict(parameter.annotation):
            options = get_type_hints(parameter.annotation, include_extras=True)
            groups[parameter.name] = list(options)
            shown += [_optional(name, annotation) for name, annotation in options.items()]
        else:
            shown.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @wraps(command)
    def run(**arguments: Any) -> None:
        for group, names in groups.items():
            values = {name: arguments.pop(name) for name in names}
            arguments[group] = {
                name: value for name, value in values.items() if value is not None and value is not False
            }
        command(**arguments)

    run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    run.__dict__["__signature__"] = inspect.Signature(shown)
    return run


def _optional(name: str, annotation: Any) -> inspect.Parameter:
    default = False if get_args(annotation)[0] is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
