"""What a held mouse button does until it is released."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mocara.lab.viewport.scene import Scene

_CLICK_PX = 4  # A press that strays no further is a click.


@dataclass
class Gesture:
    start_px: complex
    on_move: Callable[[complex, complex], object] = lambda at_px, by_px: None
    on_click: Callable[[], object] | None = None  # If given, nothing moves until the cursor has strayed.
    on_release: Callable[[], object] = lambda: None
    on_cancel: Callable[[], object] = lambda: None

    def __post_init__(self) -> None:
        self._last_px = self.start_px

    def move(self, at_px: complex) -> None:
        if self.on_click and abs(at_px - self.start_px) <= _CLICK_PX:
            return
        self.on_click = None
        self.on_move(at_px, at_px - self._last_px)
        self._last_px = at_px

    def release(self) -> None:
        (self.on_click or self.on_release)()


def orbit(scene: Scene, _at_px: complex, by_px: complex) -> None:
    scene.camera = scene.camera.orbited(by_px)


def look_around(scene: Scene, _at_px: complex, by_px: complex) -> None:
    scene.camera = scene.camera.turned(by_px)


def pan(scene: Scene, _at_px: complex, by_px: complex) -> None:
    scene.camera = scene.camera.moved(-scene.lens().across_m(by_px, scene.camera.distance_m))


def dolly(scene: Scene, _at_px: complex, by_px: complex) -> None:
    scene.camera = scene.camera.zoomed(np.exp(0.005 * (by_px.real + by_px.imag)))
