"""Mocara's lines in the Output Log. Game thread only."""

import unreal


def say(text: str) -> None:
    unreal.log(f"Mocara: {text}")


def warn(text: str) -> None:
    unreal.log_warning(f"Mocara: {text}")


def fail(text: str) -> None:
    unreal.log_error(f"Mocara: {text}")
