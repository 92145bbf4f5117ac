"""Runs a command and prints its seconds and peak resident bytes: process.py CORES COMMAND...

Linux starts a child's peak at its parent's size, so the measuring is done from this small process.
"""

import os
import sys
import time


def main(cores, *command):
    if int(cores):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0)
    print(time.perf_counter() - began, usage.ru_maxrss * 1024)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
