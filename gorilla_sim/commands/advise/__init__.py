"""`advise`: what each player at a real table should change."""
