"""The command gpusig, which lies beside this file. It is outside the package so that starting it imports nothing."""

import os
import signal
import sys


def main() -> None:
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would inherit that
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bin", "gpusig"), ["gpusig", *sys.argv[1:]])
