"""Runs a program by forking a copy that is already loaded, through preload/fork_server.c.

FFmpeg's two hundred libraries take 0.1 s to load, which is most of the time of a small job, and the tests start
thousands of those.
"""

import atexit
import collections
import contextlib
import functools
import os
import shutil
import socket
import struct
import subprocess
import threading

from binding import BUILD

SERVER = BUILD / "lib" / "libfork_server.so"

idle = collections.defaultdict(list)  # of (process, socket), by command


@functools.cache
def linked(program):
    """The paths of its shared libraries. A script or a static program has none, and cannot be preloaded."""
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=False).stdout
    return [word for word in listing.split() if word.startswith("/")]


def sanitizer_of(program):
    """AddressSanitizer's library, if the program links it, since it must be loaded before any other."""
    return [path for path in linked(program) if "libasan" in path]


def start(program, *libraries):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    env = os.environ | {"LD_PRELOAD": " ".join([*sanitizer_of(program), f"./{SERVER.name}"])}  # no space in a path
    with theirs:
        command = [program, *libraries]
        return subprocess.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL, cwd=SERVER.parent, env=env), ours


@atexit.register
def stop_all():
    for servers in idle.values():
        for process, connection in servers:
            connection.shutdown(socket.SHUT_RDWR)
            process.wait()


def feed(pipe, content):
    with contextlib.suppress(BrokenPipeError), open(pipe, "wb") as file:
        file.write(content)


def exchange(connection, request, content):
    """The exit code, standard output and standard error. The first two streams are pipes, which cannot seek."""
    (stdin, feeding), (reading, stdout) = os.pipe(), os.pipe()
    with open(reading, "rb") as output, open(os.memfd_create("stderr"), "rb") as errors:
        socket.send_fds(connection, [request], [stdin, stdout, errors.fileno()])
        os.close(stdin)
        os.close(stdout)
        threading.Thread(target=feed, args=(feeding, content), daemon=True).start()
        written = output.read()
        [status] = struct.unpack("i", connection.recv(4))
        errors.seek(0)
        return os.waitstatus_to_exitcode(status), written, errors.read()


def run(command, *, input=b"", cwd=".", variables=None, libraries=()):
    """As subprocess.run() with capture_output. `variables` adds to the environment as it was at the program's first
    run, and `libraries` are those that the program would load for itself."""
    words, variables = [*map(str, command)], variables or {}
    program = os.path.abspath(shutil.which(words[0]) or words[0])
    if not SERVER.exists() or not linked(program):
        env = os.environ | variables
        return subprocess.run(words, input=input, cwd=cwd, env=env, capture_output=True, timeout=120, check=False)

    servers = idle[(program, *libraries)]
    try:
        process, connection = servers.pop()
    except IndexError:
        process, connection = start(program, *libraries)
    request = [os.path.abspath(cwd), *(f"{name}={value}" for name, value in variables.items()), "", *words]
    results = exchange(connection, b"".join(os.fsencode(word) + b"\0" for word in request), input)
    servers.append((process, connection))
    return subprocess.CompletedProcess(words, *results)
