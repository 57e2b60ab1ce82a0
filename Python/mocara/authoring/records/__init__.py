"""What is kept of a generation, and all that is done with it later."""
