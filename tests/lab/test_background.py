import subprocess
import sys

from mocara.runtime.paths import PACKAGE_DIR

CLOSING = """
import sys, threading, time
from PySide6.QtCore import QCoreApplication, QEvent, QObject
from mocara.lab.background import Background

def report(background, gone):
    while not gone.is_set():
        background.post(print)

qt = QCoreApplication([])
sys.setswitchinterval(1e-5)
for _ in range(200):
    background, gone = Background(window := QObject()), threading.Event()
    for _ in range(3):
        threading.Thread(target=report, args=(background, gone)).start()
    time.sleep(0.0003)
    background.close()
    window.deleteLater()
    qt.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gone.set()
"""


def test_a_window_can_be_closed_and_deleted_while_its_jobs_report():
    done = subprocess.run([sys.executable, "-c", CLOSING], cwd=PACKAGE_DIR.parent, capture_output=True, timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
