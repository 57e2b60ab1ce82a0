"""The rules of a Mocara track in a level sequence, without the editor."""
