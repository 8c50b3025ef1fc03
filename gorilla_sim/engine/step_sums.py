from gorilla_sim.engine.forks import step_sums

__all__ = ["step_sums"]
