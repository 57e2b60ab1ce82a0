"""What an animator asks for and what is recorded: plain values and rules."""
