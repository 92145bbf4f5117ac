"""The check of the layers, on trees of one include."""

import subprocess
import sys

import pytest

from conftest import ROOT

HEADERS = [
    "include/gpusig/array.h",
    "include/gpusig/source.h",
    "kernels/cuda/warp.cuh",
    "src/core/cpu/cpu.h",
    "src/core/params/text.h",
    "src/signal/op/op.h",
    "src/io/sink/sink.h",
    "src/pipeline/chain/stages.h",
    "tools/gpusig/cli.h",
    "util/common.h",
]


@pytest.mark.parametrize(
    ("source", "included", "complaint"),
    [
        ("src/signal/a.c", '"core/params/text.h"', None),
        ("src/core/cpu/a.c", '"cpu.h"', None),
        ("src/core/cuda/a.c", "<cufft.h>", None),
        ("tools/gpusig/plot/a.c", '"cli.h"', None),
        ("samples/a.c", "<gpusig/source.h>", None),
        ("tools/gpusig/a.c", '"util/common.h"', None),
        ("util/a.c", '"core/params/text.h"', ":2: util/ may not include src/core/params/text.h"),
        ("samples/a.c", '"util/common.h"', ":2: samples/ may not include util/common.h"),
        ("src/core/a.c", '"signal/op/op.h"', ":2: src/core/ may not include src/signal/op/op.h"),
        ("src/core/a.c", "<signal/op/op.h>", ":2: src/core/ may not include src/signal/op/op.h"),
        ("src/signal/a.h", '"../io/sink/sink.h"', ":2: src/signal/ may not include src/io/sink/sink.h"),
        ("src/io/a.c", '"pipeline/chain/stages.h"', ":2: src/io/ may not include src/pipeline/chain/stages.h"),
        ("kernels/cuda/a.cu", '"src/core/params/text.h"', ":2: kernels/ may not include src/core/params/text.h"),
        ("tools/gpusig/a.c", '"core/params/text.h"', ":2: tools/gpusig/ may not include src/core/params/text.h"),
        ("plugins/gstreamer/a.c", '"cli.h"', ":2: plugins/gstreamer/ may not include tools/gpusig/cli.h"),
        ("src/pipeline/a.h", '"core/cpu/cpu.h"', ":2: src/core/cpu/cpu.h is only for"),
        ("src/signal/a.c", '"kernels/cuda/warp.cuh"', ":2: kernels/cuda/warp.cuh is only for"),
        ("src/signal/a.c", "<gpusig/source.h>", ":2: include/gpusig/source.h is only for"),
        ("kernels/a.h", "<gpusig/array.h>", ":2: include/gpusig/array.h is only for"),
        ("include/gpusig/a.h", "<cuda_runtime.h>", ":2: cuda_runtime.h is only for"),
        ("src/io/a.c", "<libavutil/log.h>", ":2: libavutil/log.h is only for"),
        ("src/new/a.c", "<math.h>", ": is in no layer"),
    ],
)
def test_include(tmp_path, source, included, complaint):
    for name in [*HEADERS, source]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / source).write_text(f"#include <stdio.h>\n#  include {included}\n")
    command = [sys.executable, ROOT / "tools" / "checks" / "layers.py", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == bool(complaint)
    assert done.stderr.startswith(source + complaint) if complaint else not done.stderr


@pytest.mark.parametrize(
    ("source", "line", "refused"),
    [
        ("src/io/a.c", 'fail("no rate; give --rate");', True),
        ("src/io/a.c", 'fail("%s", "--columns names it");', True),
        ("src/io/a.c", "fail(\"see 'gpusig info'\");", True),
        ("src/io/a.c", 'fail("give `rate`: %d", --count);', False),
        ("tools/gpusig/a.c", 'fail("give --rate");', False),
    ],
)
def test_the_library_names_no_flags(tmp_path, source, line, refused):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(line)
    command = [sys.executable, ROOT / "tools" / "checks" / "layers.py", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, "is the command's" in done.stderr) == (refused, refused)
