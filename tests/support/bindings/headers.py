"""The public headers as ctypes types, from the declarations that python/declare.py gives the Python package.

A pointer to numbers or to an opaque type is a c_void_p, so that a NumPy array's address or a Handle will do for it.
"""

import contextlib
import ctypes as c
import functools
import hashlib
import os
import runpy
import subprocess
import tempfile
from itertools import takewhile
from pathlib import Path

import cffi

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("GPUSIG_BUILD", ROOT / "build")).resolve()
LIBRARY = BUILD / "lib" / "libgpusig.so.0"

DECLARE = ROOT / "python" / "declare.py"
NUMBERS = {"_Bool": c.c_bool, "char": c.c_char, "float": c.c_float, "double": c.c_double}
SIGNED = {c.sizeof(kind): kind for kind in (c.c_int8, c.c_int16, c.c_int32, c.c_int64)}
UNSIGNED = {c.sizeof(kind): kind for kind in (c.c_uint8, c.c_uint16, c.c_uint32, c.c_uint64)}


def generate(folder):
    """Writes the parsed declarations, and a small library with the values of the macros."""
    declare, compiler = runpy.run_path(str(DECLARE)), os.environ.get("CC", "cc")
    builder = cffi.FFI()
    builder.cdef(declare["declarations"](compiler))
    builder.set_source("declarations", None)
    with contextlib.redirect_stdout(None):
        builder.emit_python_code(str(folder / "declarations.py"))
    source = "#include <gpusig/gpusig.h>\n" + declare["default_functions"]("")
    source += "".join(f"const int64_t value_of_{name} = {name};\n" for name in declare["constants"]())
    command = [compiler, "-shared", "-fPIC", "-w", f"-I{ROOT}/include", "-xc", "-", "-o", folder / "macros.so"]
    subprocess.run(command, input=source, text=True, check=True)


def generated():
    """The folder of generate()'s files, which are made once for each state of the headers."""
    inputs = (Path(__file__), DECLARE, *sorted(ROOT.glob("include/gpusig/*.h")))
    folder = BUILD / "bindings" / hashlib.sha256(b"".join(map(Path.read_bytes, inputs))).hexdigest()[:16]
    if not (folder / "macros.so").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:  # another process may be doing the same
            generate(Path(scratch))
            for name in ("declarations.py", "macros.so"):
                Path(scratch, name).replace(folder / name)
    return folder


FOLDER = generated()
FFI = runpy.run_path(str(FOLDER / "declarations.py"))["ffi"]
MACROS = c.CDLL(str(FOLDER / "macros.so"))


def constant(name):
    """The macro GSIG_NAME."""
    return c.c_int64.in_dll(MACROS, f"value_of_GSIG_{name}").value


@functools.cache
def members(declared):
    """An enum's values by name, in lower case and without the words that all the names start with."""
    words = [name.lower().split("_") for name in declared.relements]
    shared = sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*(name[:-1] for name in words))))
    return {"_".join(name[shared:]): value for name, value in zip(words, declared.relements.values())}


def enum(name):
    """The names of gsig_NAME's members, each at the index that is its value."""
    names = {value: member for member, value in members(FFI.typeof(f"gsig_{name}")).items()}
    return tuple(names[value] for value in range(len(names)))


def converted(value, declared):
    if declared.kind == "function" and not isinstance(value, ctype(declared)):
        return ctype(declared)(value or 0)
    if declared.kind == "enum" and isinstance(value, str):  # "topleft" is "top_left"
        return {name.replace("_", ""): code for name, code in members(declared).items()}[value.replace("_", "")]
    return value.encode() if isinstance(value, str) else value


class Struct(c.Structure):
    """Starts from the defaults of its macro, if it has one. A field takes text, an enum's name or a Python function."""

    def __init__(self, *values, **fields):
        if make := getattr(MACROS, f"{type(self).__name__}_defaults", None):
            make.restype = type(self)
            c.pointer(self)[0] = make()
        super().__init__(*values)
        for key, value in fields.items():
            if key not in self.declared:
                raise TypeError(f"{type(self).__name__} has no field {key}")
            setattr(self, key, converted(value, self.declared[key]))


def is_complete(declared):
    try:
        return FFI.sizeof(declared) > 0
    except (FFI.error, ValueError):
        return False


@functools.cache
def ctype(declared):
    """The ctypes type for a type of cffi's."""
    match declared.kind:
        case "void":
            return None
        case "primitive" if declared.cname in NUMBERS:
            return NUMBERS[declared.cname]
        case "primitive":
            return (SIGNED if int(FFI.cast(declared, -1)) < 0 else UNSIGNED)[FFI.sizeof(declared)]
        case "enum":
            return c.c_int
        case "array":
            return ctype(declared.item) * declared.length
        case "function":
            return c.CFUNCTYPE(*map(ctype, (declared.result, *declared.args)))
        case "pointer" if declared.item.cname == "char":
            return c.c_char_p
        case "pointer" if declared.item.kind in ("pointer", "struct") and is_complete(declared.item):
            return c.POINTER(ctype(declared.item))
        case "pointer":
            return c.c_void_p
    fields = {name: field.type for name, field in declared.fields}
    layout = [(name, ctype(field)) for name, field in fields.items()]
    made = type(declared.cname.removeprefix("struct "), (Struct,), {"_fields_": layout, "declared": fields})
    assert c.sizeof(made) == FFI.sizeof(declared), f"{declared.cname} has a layout that this module cannot express"
    return made


def struct(name):
    """The type gsig_NAME."""
    return ctype(FFI.typeof(f"gsig_{name}"))


def renaming(kind, field, **names):
    """Makes structs as `kind` does, but one enum field also takes another library's names for its members."""

    def make(**fields):
        return kind(**{key: names.get(value, value) if key == field else value for key, value in fields.items()})

    return make


@functools.cache
def libraries():
    return FFI.dlopen(str(LIBRARY)), c.CDLL(str(LIBRARY))


def declared_function(name):
    """The library's function, and whether it returns a status. Any kind of pointer will do for a pointer argument."""
    parsed, loaded = libraries()
    declared, found = FFI.typeof(getattr(parsed, name)), loaded[name]
    found.argtypes = [c.c_void_p if arg.kind in ("pointer", "function") else ctype(arg) for arg in declared.args]
    numbers = declared.result.kind == "pointer" and declared.result.item.kind == "primitive"
    found.restype = ctype(declared.result)
    if numbers and found.restype is c.c_void_p:
        found.restype = c.POINTER(ctype(declared.result.item))
    return found, declared.result is FFI.typeof("gsig_status")
