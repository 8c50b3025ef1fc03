"""Forwards for the tests' seam."""

from gorilla_sim.inputs.caller import no_files

__all__ = ["no_files"]
