"""The training loop and what every network shares. Nothing here knows about tables or graphs."""
