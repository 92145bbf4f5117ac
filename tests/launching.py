"""Running GStreamer's tools with the built plugin."""

import os

from binding import BUILD

PLUGIN = BUILD / "lib" / "gstreamer-1.0" / "libgstgpusig.so"


def environment(folder):
    """With a registry of its own in `folder`. The tools are not this project's, so their leaks are not looked for."""
    return os.environ | {
        "GST_PLUGIN_PATH": str(PLUGIN.parent),
        "GST_REGISTRY": str(folder / "registry.bin"),
        "ASAN_OPTIONS": "detect_leaks=0",
        "LC_ALL": "C.UTF-8",
    }
