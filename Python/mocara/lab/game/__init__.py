"""The forms of the commands that make game-ready clips."""
