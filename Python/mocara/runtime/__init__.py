"""Settings, set-up, and starting and calling the worker. Standard library only."""
