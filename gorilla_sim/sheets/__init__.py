"""Score sheets and timings, read as people keep them."""
