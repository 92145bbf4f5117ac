"""Running GStreamer's tools with the built plugin."""

import os
import re
import subprocess

from binding import BUILD

PLUGIN = BUILD / "lib" / "gstreamer-1.0" / "libgstgpusig.so"


def environment(folder):
    """With a registry of its own in `folder`. The tools are not this project's, so their leaks are not looked for."""
    linked = subprocess.run(["ldd", PLUGIN], capture_output=True, text=True, check=False).stdout
    return os.environ | {
        "LD_PRELOAD": " ".join(re.findall(r"/\S*libasan\S*", linked)),
        "GST_PLUGIN_PATH": str(PLUGIN.parent),
        "GST_REGISTRY": str(folder / "registry.bin"),
        "ASAN_OPTIONS": "detect_leaks=0",
        "LC_ALL": "C.UTF-8",
    }
