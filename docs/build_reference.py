"""Write docs/reference.md from the package's signatures and numpydoc docstrings: `python docs/build_reference.py`."""

import inspect
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

PACKAGE = "fewlabel"
PUBLIC: dict[str, list[str]] = {
    "fewlabel.api": [
        "train",
        "register",
        "predict",
        "evaluate",
        "report",
        "Runs",
        "RegisteredModel",
        "Evaluation",
        "Report",
    ],
    "fewlabel": list(import_module("fewlabel").__all__),
    "fewlabel.trees": list(import_module("fewlabel.trees").__all__),
    "fewlabel.methods.base": ["SelfLabelled"],
    "fewlabel.methods.task": ["Task", "Batch"],
    "fewlabel.methods.selection": ["class_quota", "most_confident", "without"],
    "fewlabel.generators.base": ["Generator"],
    "fewlabel.generators.decoder": ["Decoder"],
    "fewlabel.data.simulation": ["simulate"],
    "fewlabel.courses.simulation": ["simulate_course"],
    "fewlabel.tracking.store": ["Store"],
    "fewlabel.tracking.runs": ["Run", "read_runs", "load_generator"],
    "fewlabel.tracking.models": ["load_model"],
    "fewlabel.evaluation.statistics": ["corrected_t"],
}

_INTRODUCTION = """# API reference

`python docs/build_reference.py` builds this page from the docstrings, so edit those. [Python](python.md) is the
guide, and the [glossary](glossary.md) defines the terms."""
_LIST_SECTIONS = {"Parameters", "Other Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns", "See Also"}
_SECTION_TITLE = re.compile(r"^(\S.*)\n-{3,}$", re.MULTILINE)
_LINE_LENGTH = 100  # a longer signature gets a line for each parameter


def reference() -> str:
    """The whole page."""
    blocks = [_INTRODUCTION, _contents()]
    for module, names in PUBLIC.items():
        blocks.append(f"## `{module}`")
        for name in names:
            blocks += _entry(name, getattr(import_module(module), name))
    return "\n\n".join(blocks) + "\n"


def _contents() -> str:
    lines = ["| Module | Names |", "|---|---|"]
    for module, names in PUBLIC.items():
        links = ", ".join(f"[`{name}`](#{name.lower()})" for name in names)
        lines.append(f"| `{module}` | {links} |")
    return "\n".join(lines)


def _entry(name: str, target: Callable[..., object]) -> Iterator[str]:
    yield f"### `{name}`"
    yield f"```python\n{_signature(name, _parameters(target))}\n```"
    # Python gives a dataclass or a named tuple that has no docstring its signature as one, which varies by version.
    if target.__doc__ and not target.__doc__.startswith(f"{name}("):
        yield from _docstring(target.__doc__)
    if inspect.isclass(target):
        yield from _methods(target)


def _methods(cls: type) -> Iterator[str]:
    """The public methods and properties that have a docstring of ours. One that another entry shows is only linked."""
    entries = {getattr(import_module(module), name): name for module, names in PUBLIC.items() for name in names}
    inherited: dict[str, list[str]] = {}
    for name in dir(cls):
        owner = _documented_in(cls, name)
        if name.startswith("_") or owner is None:
            continue
        # Parents with an entry, and with this same docstring. The last of them shows it in full.
        parents = [base for base in cls.__mro__[1:] if base in entries and _documented_in(base, name) is owner]
        if parents:
            inherited.setdefault(entries[parents[-1]], []).append(f"`{name}`")
            continue
        yield f"#### `{_method_title(cls, name)}`"
        yield from _docstring(getattr(owner, name).__doc__)
    for parent, names in inherited.items():
        yield f"From [`{parent}`](#{parent.lower()}): {', '.join(names)}."


def _documented_in(cls: type, name: str) -> type | None:
    """The first class of ours, among `cls` and its parents, that gives this method or property a docstring."""
    for base in cls.__mro__:
        if name not in vars(base):
            continue
        member = getattr(base, name)
        function = member.fget if isinstance(member, property) else member
        if not (inspect.isfunction(function) or inspect.ismethod(function)):
            return None
        # scikit-learn adds methods such as set_fit_request to our classes, so the function's module counts.
        if function.__module__.partition(".")[0] != PACKAGE:
            return None
        if function.__doc__:
            return base
    return None


def _method_title(cls: type, name: str) -> str:
    member = getattr(cls, name)
    if isinstance(member, property):
        return f"{cls.__name__}.{name}"
    return f"{cls.__name__}.{name}({', '.join(_parameters(member))})"


def _parameters(target: Callable[..., object]) -> list[str]:
    """Each parameter with its default and without its annotation, and `*` before the keyword-only ones."""
    texts: list[str] = []
    for name, parameter in inspect.signature(target).parameters.items():
        if name == "self":
            continue
        if parameter.kind is parameter.KEYWORD_ONLY and not any(text.startswith("*") for text in texts):
            texts.append("*")
        if parameter.kind is parameter.VAR_POSITIONAL:
            texts.append(f"*{name}")
        elif parameter.kind is parameter.VAR_KEYWORD:
            texts.append(f"**{name}")
        elif parameter.default is parameter.empty:
            texts.append(name)
        else:
            texts.append(f"{name}={_default(parameter.default)}".replace("'", '"'))  # ruff's quotes
    return texts


def _default(value: object) -> str:
    """Only plain values are spelt out, since another's repr may hold an address or vary with the version."""
    if value is None or type(value) in (bool, int, float, str, tuple):
        return repr(value)
    if inspect.isfunction(value) or inspect.isclass(value):
        return value.__name__
    return "..."


def _signature(name: str, parameters: list[str]) -> str:
    one_line = f"{name}({', '.join(parameters)})"
    if len(one_line) <= _LINE_LENGTH:
        return one_line
    return "\n".join([f"{name}(", *(f"    {parameter}," for parameter in parameters), ")"])


def _docstring(text: str | None) -> Iterator[str]:
    """A numpydoc docstring, as Markdown blocks."""
    summary, *sections = _SECTION_TITLE.split(inspect.cleandoc(text or ""))
    yield from _prose(summary)
    for title, body in zip(sections[::2], sections[1::2]):
        yield f"**{title}**"
        if title in _LIST_SECTIONS:
            yield _list(body)
        else:
            yield from _prose(body)


def _prose(text: str) -> Iterator[str]:
    """Paragraphs as they are, but for doctests, which are fenced, and citations, which lose their reST markup."""
    blocks = []
    for paragraph in re.split(r"\n\s*\n", text.strip()):
        prose, prompt, code = paragraph.partition(">>>")
        if prose.strip():
            blocks.append(_without_markup(prose.rstrip()))
        if prompt:
            blocks.append(f"```pycon\n{prompt}{code}\n```")
    if blocks:
        yield "\n\n".join(blocks).replace("\n```\n\n```pycon\n", "\n\n")  # adjacent doctests share a fence


def _without_markup(text: str) -> str:
    text = re.sub(r"^\.\. (\[\w+\])", r"- \1", text, flags=re.MULTILINE)  # a citation
    text = re.sub(r"(\[\w+\])_", r"\1", text)  # a mention of one
    return re.sub(r":\w+:`~?", "`", text)  # a role, such as :class:


def _list(body: str) -> str:
    """An unindented line, `name : type`, starts an item. The indented lines under it describe it."""
    items = []
    for item in re.split(r"\n(?=\S)", body.strip()):
        head, *lines = item.splitlines()
        name, _, kind = head.partition(" : ")
        text = f"- `{name.strip()}`"
        if kind:
            text += f" ({kind.strip()})"
        if description := " ".join(line.strip() for line in lines if line.strip()):
            text += f": {_without_markup(description)}"
        items.append(text)
    return "\n".join(items)


def main() -> None:
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
