"""The colours of every picture and page. A player's colour and marker follow from their place in the line-up."""

INK, MUTED, GRID, PAPER = "#1f2430", "#5b6372", "#e3e6eb", "#ffffff"
NEUTRAL = "#8a94a6"  # for what belongs to no player

# Okabe and Ito's colours for colour-blind readers. Their yellow is lost on white, so Tol's wine stands in for it.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#882255", "#1a1a1a")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<")  # one more than the colours, so that 72 pairs differ


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]
