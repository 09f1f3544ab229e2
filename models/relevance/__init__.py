"""How close a page is to the topic."""
