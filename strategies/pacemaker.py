from gorilla_sim import View, strategy


@strategy
def pacemaker(view: View, behind: int = 1, seconds: float = 3.0) -> bool:
    """End the round when your path is within `behind` cards of the longest; else build for up to `seconds`."""
    return view.path + behind >= view.longest_rival_path or view.held_for >= seconds
