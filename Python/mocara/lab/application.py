"""Qt's application object, which other plugins may share and whose event loop the editor never runs."""

import sys

from PySide6.QtCore import QBuffer, QEvent, Qt
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from mocara.runtime.errors import MocaraError

Window = QWidget


def exists() -> bool:
    return QApplication.instance() is not None


def application() -> QApplication:
    """The one that is there, since a second would crash, or else a new one."""
    found = QApplication.instance()
    if found is None:
        found = QApplication(["Mocara"])
        found.setQuitOnLastWindowClosed(False)
    if not isinstance(found, QApplication):
        raise MocaraError("Another plugin has started Qt without widgets.")
    return found


def pump() -> None:
    """One turn of the event loop."""
    # On Windows the editor's own loop delivers Qt's messages, and Qt's would deliver the editor's inside a tick.
    if sys.platform != "win32" or QApplication.platformName() != "windows":
        QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def present(window: Window, *, take_focus: bool) -> None:
    window.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating, not take_focus)
    if window.isMinimized():
        window.showNormal()
    window.show()
    if take_focus:
        window.raise_()
        window.activateWindow()


def is_open(window: Window) -> bool:
    return isValid(window) and window.isVisible()


def dispose(window: Window) -> None:
    """At the next `pump`. Left alone, it would be deleted by the garbage collector, on any thread."""
    if isValid(window):
        window.deleteLater()


def encoded(image: QImage, kind: str) -> bytes:
    """As a file of a kind such as PNG."""
    buffer = QBuffer()
    if not QImageWriter(buffer, kind.encode()).write(image):
        raise MocaraError(f"Qt could not write a {kind} picture. Try another kind.")
    return bytes(buffer.data().data())
