"""What a bonus may know."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundEnd:
    """One player's part of a round as it ended, before anything is banked."""

    called: bool
    """Their call ended the round, with a faulty path or not."""
    scooped: bool
    """They had reached their ready moment, and a rival's call ended the round."""
    faulty: bool
    """Their path has a slip, whether it is checked or not."""
    passed: int
    """The points in the hand that they pass, without a gorilla that was played."""
    received: int
    """The same for their right neighbour."""
    left_passed: int
    """The same for their left neighbour."""

    # As in their view at that instant:
    path: int
    longest_rival_path: int
    held_for: float
    laid_since_ready: int
    time: float
    lead: int
    round: int
    players: int
