"""What a game is: cards, rules, tempos and the view."""
