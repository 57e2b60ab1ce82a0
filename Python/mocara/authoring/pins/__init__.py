"""Pins, from the form in which users store them to the ones that the model is shown."""
