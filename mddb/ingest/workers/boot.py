"""The script that a worker process starts from. The user's own script is never run again."""

import os
import pickle
import signal
import sys


def _die_with_parent(lifeline: int) -> None:
    """Linux kills this process's group when the pipe closes, even while a decoder has the GIL."""
    import fcntl

    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


if __name__ == "__main__":
    if sys.argv[1:]:
        _die_with_parent(int(sys.argv[1]))
    if sys.platform != "win32":
        os.nice(10)  # The writer, for which queries may be waiting, goes first.
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # It may print from the background.
    # What steps and decoders print or read must not touch the messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:], suffix = pickle.load(requests)
    from mddb.ingest.workers.child import serve

    serve(requests, replies, suffix)
