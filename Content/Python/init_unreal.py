# The editor runs this in the console's globals, which other plugins share. It leaves one name there.


def _start_mocara() -> object:
    import sys
    from pathlib import Path

    sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "Python"))
    from mocara.editor.start_up import start

    return start()


Mocara = _start_mocara()
del _start_mocara
