"""Small windows. Each takes plain values, and none runs an event loop."""
