"""Write docs/api.md from the signatures and docstrings of the public names: python docs/api.py"""

import inspect
import sys
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_suffix(".md")
# Those with an `__all__`. A name is listed under the first that has it.
PACKAGES = ("", ".nn", ".functional", ".lattice", ".arc", ".alignment", ".theory", ".data.pictures")
OPENING = """# API reference

Every public name, with the first paragraph of its docstring. `help(name)` gives the rest, with
types and shapes. `python docs/api.py` writes this page, and a test fails when it is out of date.
"""
LITERALS = (type(None), bool, int, float, str)


def page() -> str:
    lines, listed = [OPENING.rstrip()], set()
    for package in (import_module(f"relattice{name}") for name in PACKAGES):
        lines += ["", f"## `{package.__name__}`", "", summary(package), ""]
        for name in package.__all__:
            value = getattr(package, name)
            if not inspect.ismodule(value) and (name, id(value)) not in listed:
                listed.add((name, id(value)))
                lines += entries(name, value)
    return "\n".join(lines) + "\n"


def entries(name: str, value: Any) -> Iterator[str]:
    if not (inspect.isclass(value) or inspect.isroutine(value)):
        yield f"- **`{name}`**: a constant."
        return
    is_error = inspect.isclass(value) and issubclass(value, Exception)
    yield described(f"- **`{name}`**" + ("" if is_error else f"`{parameters(value)}`"), value)
    for key in vars(value) if inspect.isclass(value) else ():
        if key.startswith("_") and key != "__call__":
            continue
        member = getattr(value, key)
        # An override with nothing to add is covered by its base class.
        if key == "forward" or not hasattr(value.__mro__[1], key) or summary(member):
            if isinstance(member, property | cached_property):
                yield described(f"  - `.{key}`", member)
            elif inspect.isfunction(member) or inspect.ismethod(member):
                yield described(f"  - `.{key}{parameters(member)}`", member)


def described(entry: str, value: Any) -> str:
    return f"{entry}: {summary(value)}" if summary(value) else entry


def parameters(value: Any) -> str:
    """Without annotations, which would be most of the page."""
    bare = [
        each.replace(annotation=each.empty, default=shown(each.default, value.__module__))
        for each in inspect.signature(value).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(bare))


class Verbatim(str):
    def __repr__(self) -> str:
        return str(self)


def shown(default: Any, module: str) -> Any:
    """An object goes by its name, since its `repr` may hold an address."""
    if default is inspect.Parameter.empty or isinstance(default, LITERALS) or default == ():
        return default
    names = [name for name, each in vars(sys.modules[module]).items() if each is default]
    return Verbatim(names[0] if names else getattr(default, "__name__", "..."))


def summary(value: Any) -> str:
    text = inspect.cleandoc(value.__doc__ or "")
    # A dataclass without a docstring is given its signature as one.
    if inspect.isclass(value) and text.startswith(f"{value.__name__}("):
        return ""
    return " ".join(text.partition("\n\n")[0].split())


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
