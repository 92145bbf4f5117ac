"""Writes the C source of the extension from the public headers, so that no declaration or default is kept twice.
The tests make their bindings from the same declarations.

Usage: declare.py COMPILER OUTPUT
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import cffi

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = ROOT / "include"

INCLUDES = "#include <gpusig/gpusig.h>\n#include <dlpack/dlpack.h>\n"
DECLARATIONS = """
typedef enum { ... } DLDeviceType;
typedef struct { DLDeviceType device_type; int device_id; ...; } DLDevice;
typedef struct { uint8_t code, bits; ...; } DLDataType;
typedef struct { DLDevice device; DLDataType dtype; ...; } DLTensor;
struct DLManagedTensor { DLTensor dl_tensor; ...; };

extern "Python" void *allocate_block(void *user, size_t size);
extern "Python" void release_block(void *user, void *memory);
"""
HELPERS = """
static inline void delete_tensor(struct DLManagedTensor *tensor) { tensor->deleter(tensor); }

static inline gsig_status wrap_on_stream(gsig_context *ctx, uintptr_t stream, uintptr_t data, gsig_dtype dtype,
                                         int ndim, const int64_t *shape, const int64_t *strides, gsig_array **array)
{
    return gsig_array_wrap(ctx, &GSIG_WRAP_PARAMS(.data = (void *)data, .dtype = dtype, .ndim = ndim, .shape = shape,
                                                  .strides = strides, .stream = (void *)stream), array);
}
"""


def preprocessed(compiler: str) -> str:
    """The preprocessed headers, without the lines from system headers."""
    command = [compiler, "-E", "-D__attribute__(x)=", f"-I{INCLUDE}", str(INCLUDE / "gpusig" / "gpusig.h")]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    parts = re.split(r'^# \d+ "(.*)".*\n', text, flags=re.MULTILINE)
    return "".join(lines for file, lines in zip(parts[1::2], parts[2::2]) if file.startswith(str(INCLUDE)))


def macros(pattern: str) -> list[Any]:
    headers = "".join(path.read_text() for path in sorted(INCLUDE.glob("gpusig/*.h")))
    return re.findall(rf"^#define (GSIG_\w+){pattern}", headers, flags=re.MULTILINE)


def constants() -> list[str]:
    """The names of the macros that are integers."""
    return macros(r" +(?:\(?-?\d|INT64_)")


def default_functions(storage: str) -> str:
    """Defines STRUCT_defaults() for each struct that has a macro to initialise it."""
    pairs = macros(r"\(\.\.\.\)[\s\\]+\(\((gsig_\w+)\)")
    return "".join(f"{storage} {struct} {struct}_defaults(void) {{ return {macro}(); }}\n" for macro, struct in pairs)


def declarations(compiler: str, inline: str = "") -> str:
    """What cffi can parse: the headers and `inline`, with the bodies of their functions left out."""
    bodies = r"static inline ([^{]*?)(?: \{[^\n]*\}$|\n\{.*?^\})"
    return re.sub(bodies, r"\1;", preprocessed(compiler) + inline, flags=re.DOTALL | re.MULTILINE)


def main(compiler: str, output: str) -> None:
    inline = HELPERS + default_functions("static inline")
    builder = cffi.FFI()
    builder.cdef(DECLARATIONS)
    builder.cdef(declarations(compiler, inline))
    builder.cdef("".join(f"#define {name} ...\n" for name in constants()))
    builder.set_source("_gpusig.native", INCLUDES + inline)
    builder.emit_c_code(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
