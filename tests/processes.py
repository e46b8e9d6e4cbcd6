"""Waiting for other processes, and seeing whether they have ended."""

import time

import psutil


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (met := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return met


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
