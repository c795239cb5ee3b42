"""Every public call says what it takes and what it returns, in numpydoc's sections."""

import importlib
import inspect
import re

import pytest

PACKAGES = ["", ".pairs", ".losses", ".simulate", ".metrics", ".comparison", ".plot", ".io.tables"]


def public_calls():
    """Yield each exported function and class, and each public method that a class has from this project."""
    for package in (importlib.import_module(f"fasrank{name}") for name in PACKAGES):
        for exported in (getattr(package, name) for name in package.__all__):
            if inspect.isfunction(exported):
                yield exported
            elif inspect.isclass(exported) and not issubclass(exported, BaseException):
                yield exported
                for name, method in inspect.getmembers(exported, inspect.isroutine):
                    if not name.startswith("_") and (getattr(method, "__module__", None) or "").startswith("fasrank"):
                        yield method


def section(call, *titles):
    """Return the lines that stand under these titles of a docstring."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(call) or "", flags=re.MULTILINE)
    bodies = [body for title, body in zip(parts[1::2], parts[2::2], strict=True) if title in titles]
    return "\n".join(bodies).splitlines()


CALLS = {call.__qualname__: call for call in public_calls()}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_parameters_and_results_are_documented(call):
    signature = inspect.signature(call)
    entries = section(call, "Parameters", "Attributes") if inspect.isclass(call) else section(call, "Parameters")
    documented = {name for line in entries if line[:1].strip() for name in re.findall(r"\w+", line.split(":")[0])}
    undocumented = [name for name in signature.parameters if name not in {"self", *documented} and name[0] != "_"]
    assert inspect.getdoc(call)
    assert not undocumented
    if not inspect.isclass(call) and signature.return_annotation not in (None, "None"):
        assert section(call, "Returns", "Yields")
