"""Writes the C source of the extension from the public headers, so that no declaration or default is kept twice.

Usage: declare.py COMPILER OUTPUT
"""

import re
import subprocess
import sys
from pathlib import Path

import cffi

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = ROOT / "include"
HOSTED = ROOT / "tools" / "gpusig" / "hosted" / "hosted.h"  # which includes all the public headers

INCLUDES = "#include <hosted/hosted.h>\n#include <dlpack/dlpack.h>\n"
DECLARATIONS = """
typedef enum { ... } DLDeviceType;
typedef struct { DLDeviceType device_type; int device_id; ...; } DLDevice;
typedef struct { uint8_t code, bits; ...; } DLDataType;
typedef struct { DLDevice device; DLDataType dtype; ...; } DLTensor;
struct DLManagedTensor { DLTensor dl_tensor; ...; };

extern "Python" void *allocate_block(void *user, size_t size);
extern "Python" void release_block(void *user, void *memory);
"""
HELPERS = "static inline void delete_tensor(struct DLManagedTensor *tensor) { tensor->deleter(tensor); }\n"


def preprocessed(compiler: str) -> str:
    """The headers' own lines, without those of the system's."""
    command = [compiler, "-E", "-D__attribute__(x)=", f"-I{INCLUDE}", str(HOSTED)]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    parts = re.split(r'^# \d+ "(.*)".*\n', text, flags=re.MULTILINE)
    ours = (str(INCLUDE), str(HOSTED))
    return "".join(lines for file, lines in zip(parts[1::2], parts[2::2]) if file.startswith(ours))


def main(compiler: str, output: str) -> None:
    headers = "".join(path.read_text() for path in sorted(INCLUDE.glob("gpusig/*.h")))
    constants = re.findall(r"^#define (GSIG_\w+) +(?:\(?-?\d|INT64_)", headers, flags=re.MULTILINE)
    macros = re.findall(r"^#define (GSIG_\w+)\(\.\.\.\)[\s\\]+\(\((gsig_\w+)\)", headers, flags=re.MULTILINE)
    inline = HELPERS + "".join(
        f"static inline {struct} {struct}_defaults(void) {{ return {macro}(); }}\n" for macro, struct in macros
    )

    bodies = r"static inline ([^{]*?)(?: \{[^\n]*\}$|\n\{.*?^\})"
    builder = cffi.FFI()
    builder.cdef(DECLARATIONS)
    builder.cdef(re.sub(bodies, r"\1;", preprocessed(compiler) + inline, flags=re.DOTALL | re.MULTILINE))
    builder.cdef("".join(f"#define {name} ...\n" for name in constants))
    builder.set_source("_gpusig.native", INCLUDES + inline)
    builder.emit_c_code(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
