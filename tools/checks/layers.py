"""Usage: layers.py [ROOT]

Checks each #include against the layers of docs/architecture.md, and that the library's messages name no flag or verb of
the command. Prints the lines that break a rule, and fails if any does.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PUBLIC = ("include/",)
KERNELS = ("kernels/", *PUBLIC)
UTIL = ("util/", *PUBLIC)
CORE = ("src/core/", "util/", *KERNELS)
SIGNAL = ("src/signal/", *CORE)
IO = ("src/io/", *SIGNAL)

# The folders that each layer may include from.
LAYERS = {
    "include/": PUBLIC,
    "util/": UTIL,
    "kernels/": KERNELS,
    "src/core/": CORE,
    "src/signal/": SIGNAL,
    "src/io/": IO,
    "src/pipeline/": ("src/pipeline/", *IO),
    "plugins/gstreamer/": ("plugins/gstreamer/", *PUBLIC),
    "samples/": ("samples/", *PUBLIC),
    "tools/gpusig/": ("tools/gpusig/", *UTIL),
    "python/": ("python/", *PUBLIC),
}

CPU = ("kernels/cpu/", "src/core/cpu/")
CUDA = ("kernels/cuda/", "src/core/cuda/")
ABOVE_OPERATORS = ("include/", "src/io/", "src/pipeline/", "plugins/", "samples/", "tools/", "python/")

# Headers that only some folders may include, by the start of their path, or of their name if they are not ours.
CONFINED = {
    r"(kernels|src/core)/cpu/|fftw3\.h|cblas\.h": CPU,
    r"(kernels|src/core)/cuda/|cuda|cufft|cublas|cub/|thrust/|cooperative_groups|nvrtc|nvtx": CUDA,
    r"libav|libsw": ("src/io/ffmpeg/module/",),
    r"sndfile\.h|archive(_entry)?\.h|libmseed\.h": ("src/io/",),
    r"gst/|glib": ("plugins/gstreamer/",),
    r"cairo|png\.h|fontconfig/": ("tools/gpusig/",),
    r"include/gpusig/(gpusig|chain|gaps|output|pipeline|sink|source|transcode|video|video_source)\.h": ABOVE_OPERATORS,
    r"include/gpusig/(batch|file_job|stream)\.h": ABOVE_OPERATORS,
    r"include/gpusig/(array\w*|context|op)\.h": ("src/", *ABOVE_OPERATORS),
}

SEARCHED = ("include", "src", ".", "tools/gpusig", "plugins/gstreamer")
SUFFIXES = {".c", ".h", ".cpp", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')
STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
COMMAND_WORDS = re.compile(r"--[a-z][a-z-]+|'gpusig [a-z]+'")


def resolve(root: Path, source: Path, name: str, quoted: bool) -> str | None:
    """The header's path from the root, or None if it is not the project's."""
    for folder in [source.parent] * quoted + [root / folder for folder in SEARCHED]:
        if (folder / name).is_file():
            return os.path.relpath(folder / name, root)
    return None


def objection(path: str, layer: str, name: str, ours: str | None) -> str | None:
    if ours and not ours.startswith(LAYERS[layer]):
        return f"{layer} may not include {ours}"
    for pattern, folders in CONFINED.items():
        if re.match(pattern, ours or name) and not path.startswith(folders):
            return f"{ours or name} is only for {', '.join(folders)}"
    return None


def violations(root: Path, source: Path) -> Iterator[str]:
    path = source.relative_to(root).as_posix()
    layer = next((layer for layer in LAYERS if path.startswith(layer)), None)
    if not layer:
        yield f"{path}: is in no layer"
        return
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        if found := INCLUDE.match(line):
            reason = objection(path, layer, found[2], resolve(root, source, found[2], found[1] == '"'))
            if reason:
                yield f"{path}:{number}: {reason}"
        elif path.startswith("src/") and (found := COMMAND_WORDS.search("".join(STRING.findall(line)))):
            yield f"{path}:{number}: {found[0]} is the command's; name the parameter, in backquotes"


def main() -> None:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2]
    tops = {layer.partition("/")[0] for layer in LAYERS}
    sources = sorted(path for top in tops for path in (root / top).rglob("*") if path.suffix in SUFFIXES)
    if not sources:
        sys.exit(f"{root} has no sources")
    sys.exit("\n".join(line for source in sources for line in violations(root, source)) or 0)


if __name__ == "__main__":
    main()
