"""Telling work that is still going on from work that was abandoned."""

import hashlib
import os
import socket
import time

import psutil

OWNER = "fewlabel.owner"
_PATIENCE_SECONDS = 3600  # for a process on another machine, which cannot be asked


def _machine() -> str:
    return hashlib.sha256(socket.gethostname().encode()).hexdigest()[:8]


def this_process() -> str:
    return f"{_machine()}:{os.getpid()}"


def is_abandoned(owner: str | None, started: float) -> bool:
    """`started` is when the work began, in seconds since 1970."""
    machine, _, pid = (owner or "").partition(":")
    if machine != _machine():
        return time.time() - started > _PATIENCE_SECONDS
    try:
        process = psutil.Process(int(pid))
        # A later process may have been given the same number.
        return process.status() == psutil.STATUS_ZOMBIE or process.create_time() > started + 5
    except psutil.NoSuchProcess:
        return True
