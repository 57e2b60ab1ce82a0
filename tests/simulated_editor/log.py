"""The Output Log: `(level, text)` for each line. If there is a file, lines reach it only on the next tick."""

_PREFIXES = {"info": "LogPython: ", "warning": "LogPython: Warning: ", "error": "LogPython: Error: "}


class Log(list):
    def __init__(self, path):
        self._path, self._unwritten = path, []
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("Log file open\n", "utf-8-sig")

    def append(self, entry):
        super().append(entry)
        self._unwritten.append(_PREFIXES[entry[0]] + entry[1])

    def echo(self, typed):
        self._unwritten.append(f"Cmd: {typed}")

    def flush(self):
        lines, self._unwritten = self._unwritten, []
        if self._path and lines:
            with self._path.open("a", encoding="utf-8", newline="\r\n") as file:
                file.writelines(f"[2026.01.01-10.00.00:000][  0]{line}\n" for line in lines)
