"""A Gymnasium environment, in which a learner answers one player's questions."""
