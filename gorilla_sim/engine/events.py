from gorilla_sim.engine.reference import Event, Part

__all__ = ["Event", "Part"]
