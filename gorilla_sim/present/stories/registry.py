"""Finds the story for a result: each kind of result has a module of its name in this folder."""

from importlib import import_module
from importlib.util import find_spec

from gorilla_sim.errors import InputError
from gorilla_sim.present.story import Story
from gorilla_sim.store.results import Results


def story(results: Results) -> Story:
    module = f"{__package__}.{results.kind}"
    if not results.kind.isidentifier() or module == __name__ or find_spec(module) is None:
        raise InputError(f"This version cannot show results of the kind {results.kind!r}. Upgrade gorilla-sim.")
    told: Story = import_module(module).story(results)
    return told
