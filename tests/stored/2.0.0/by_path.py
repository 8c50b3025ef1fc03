import numpy as np

from gorilla_sim import strategy


@strategy
def by_path(view, table=np.arange(-2.0, 6.0)):
    return table[min(view.path, 7)] >= 0


@by_path.lay
def _(view):
    return view.hand >= 2
