"""Developer tools. Not shipped."""
