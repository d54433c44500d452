"""Runs a command until its own input closes. That happens however `fewlabel ui` ends, so no server is left behind."""

import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil


def _stop_when_input_closes() -> None:
    sys.stdin.buffer.raw.read()  # type: ignore[union-attr]
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    server = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_stop_when_input_closes, daemon=True).start()
    sys.exit(max(server.wait(), 0))
