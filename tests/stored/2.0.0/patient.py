from gorilla_sim import strategy


@strategy
def patient(view, seconds=2.0):
    return view.lead > 0 or view.held_for >= seconds
