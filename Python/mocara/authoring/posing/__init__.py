"""Posing a take: keys, waypoints, and the requests and takes that they make. Plain values, with no Qt."""
