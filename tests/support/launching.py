"""Running GStreamer's tools with the built plugin."""

import os

from binding import BUILD
from forking import sanitizer_of

PLUGIN = BUILD / "lib" / "gstreamer-1.0" / "libgstgpusig.so"


def environment(folder):
    """With a registry of its own in `folder`. The tools are not this project's, so their leaks are not looked for."""
    return os.environ | {
        "LD_PRELOAD": " ".join(sanitizer_of(PLUGIN)),
        "GST_PLUGIN_PATH": str(PLUGIN.parent),
        "GST_REGISTRY": str(folder / "registry.bin"),
        "ASAN_OPTIONS": "detect_leaks=0",
        "LC_ALL": "C.UTF-8",
    }
