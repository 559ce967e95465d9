"""A MkDocs hook that fills the reference page with every public name."""

import inspect

import graphcore as gx

# Classes that users meet, but never make by name.
RETURNED = (
    "graphcore.programs.runs.Master",
    "graphcore.streaming.trackers.base.Tracked",
    "graphcore.streaming.window.Window",
)


def _public(module):
    names = getattr(module, "__all__", None)
    own = [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", "") == module.__name__
    ]
    return [getattr(module, name) for name in names or own if not name.startswith("_")]


def _entries(values):
    for value in values:
        yield f"::: {value.__module__}.{value.__name__}"
        # An operator is a function of its own module, which a class takes as a method.
        methods = vars(value).values() if inspect.isclass(value) else ()
        for own in filter(inspect.isfunction, methods):
            if own.__module__.startswith("graphcore") and own.__module__ != value.__module__:
                yield f"::: {own.__module__}.{own.__name__}\n    options: {{heading_level: 4}}"


def on_page_markdown(markdown, page, **_):
    """Add a section for the package, and one for each of its public modules."""
    if page.file.src_uri != "reference.md":
        return markdown
    sections = [markdown]
    for module in [gx, *filter(inspect.ismodule, _public(gx))]:
        values = [own for own in _public(module) if not inspect.ismodule(own)]
        sections += [f"## {module.__name__}", *_entries(values)]
    return "\n\n".join([*sections, "## What calls give", *(f"::: {own}" for own in RETURNED)])
