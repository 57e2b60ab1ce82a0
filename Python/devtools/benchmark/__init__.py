"""Mocara beside upstream Kimodo, at the real size, in one run. `docs/performance.md` has the method."""
