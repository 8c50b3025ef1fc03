from gorilla_sim import View, strategy


@strategy
def underdog(view: View, seconds_a_point: float = 0.25) -> bool:
    """Take risks only when losing: hold `seconds_a_point` for each point that a call would leave you behind."""
    return view.held_for >= -view.lead_if_called * seconds_a_point
