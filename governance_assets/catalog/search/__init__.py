"""Finding assets by their text, ranked for the person who asks."""
