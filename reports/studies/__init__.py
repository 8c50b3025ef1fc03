"""One module for each page. Its `study(lab)` plays the games, and words the page from what they show."""
