"""Planted feet and exact pins, by the smallest smooth change to a whole clip."""
