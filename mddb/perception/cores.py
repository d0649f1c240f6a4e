"""How much of the processor there is, and how much of it one analysis may use."""

import os


def all_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def cores() -> int:
    """All of them, or as many as `OMP_NUM_THREADS` says: workers are given their share that way."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return (share.isdecimal() and int(share)) or all_cores()
