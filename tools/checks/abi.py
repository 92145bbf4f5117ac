"""Compares the ABI of libgpusig with the baseline, through abidiff. Additions pass, and any other change fails.

The library needs no debug information. A stand-in is built, with the library's soname and versioned symbols, and for
each an empty function of the type that the headers declare. So the baseline holds only public types, and is the same
with and without CUDA.
"""

import argparse
import lzma
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BASELINE = ROOT / "src" / "gpusig.abi.xz"
BRIEFLY = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-elf-needed", "--no-architecture"]
LENT = re.compile(r"gsig_(\w+_(info|stats|times)|decision|picture)")  # structs that no caller allocates


def run(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout


def exports(shared_object: Path) -> dict[str, str]:
    """The version of each symbol."""
    return dict(re.findall(r"^(\w+)@@(\S+)$", run("nm", "-D", "--defined-only", "-j", shared_object), re.MULTILINE))


def stand_in_source(include: Path, symbols: dict[str, str], folder: Path) -> str:
    headers = sorted(include.glob("gpusig/*.h"))
    text = "".join(f"#include <gpusig/{header.name}>\n" for header in headers)
    (folder / "headers.c").write_text(text)
    run("gcc", "-std=c11", "-fsyntax-only", "-aux-info", "prototypes", "-I", include, "headers.c", cwd=folder)
    prototypes = re.findall(r"\*/ extern ([^(\n]*\b(gsig_\w+) \(.*\));", (folder / "prototypes").read_text())
    text += "".join(f"{prototype} {{}}\n" for prototype, name in prototypes if name in symbols)
    # A pointer to each type brings in those that no function names, such as an enum that is passed as an int.
    for header in headers:
        for name in re.findall(r"^(?:}|typedef .*}) (gsig_\w+);", header.read_text(), re.MULTILINE):
            text += f"{name} *type_{name};\n"
    return text


def describe(shared_object: Path, include: Path, folder: Path) -> ElementTree.Element:
    symbols = exports(shared_object)
    (folder / "abi.c").write_text(stand_in_source(include, symbols, folder))
    with (folder / "abi.map").open("w") as script:
        for version in sorted(set(symbols.values())):
            print(version, "{", *(f"{name};" for name in symbols if symbols[name] == version), "};", file=script)
    soname = re.findall(r"SONAME +(\S+)", run("objdump", "-p", shared_object))[0]
    linking = ["-shared", "-nostdlib", f"-Wl,-soname={soname},--version-script=abi.map"]
    run("gcc", "-std=c11", "-g", "-w", "-fPIC", "-I", include, *linking, "abi.c", "-o", "abi.so", cwd=folder)
    return ElementTree.fromstring(run("abidw", *BRIEFLY, "--type-id-style", "hash", "abi.so", cwd=folder))


def close_foreign_structs(abi: ElementTree.Element) -> None:
    """What is inside FILE is the C library's business."""
    for struct in abi.iter("class-decl"):
        if struct.attrib["name"].startswith("_IO_"):
            del struct[:]
            struct.attrib.pop("size-in-bits", None)
            struct.set("is-declaration-only", "yes")


def may_grow(struct: ElementTree.Element) -> bool:
    """Either the caller says how much of it there is, or the library owns it and lends a pointer."""
    sized = struct.find("data-member[@layout-offset-in-bits='0']/var-decl[@name='struct_size']") is not None
    return sized or bool(LENT.fullmatch(struct.attrib["name"]))


def drop_appended_fields(abi: ElementTree.Element, baseline: ElementTree.Element) -> None:
    """Cuts each struct that may grow back to its old size, which is what an older caller knows of it. A field in the
    old tail padding stays, and fails. abidiff's own suppression would also hide other changes to the struct."""
    growing = {struct.get("name"): struct for struct in baseline.iter("class-decl") if may_grow(struct)}
    for struct in abi.iter("class-decl"):
        old = growing.get(struct.get("name"))
        if old is None:
            continue
        size, names = old.attrib["size-in-bits"], {field[0].get("name") for field in old}
        for field in list(struct):
            # An old field that was pushed out there stays, or abidiff would take the one in its place for a renaming.
            if int(field.attrib["layout-offset-in-bits"]) >= int(size) and field[0].get("name") not in names:
                struct.remove(field)
                struct.set("size-in-bits", size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared_object", type=Path)
    parser.add_argument("--include", type=Path, default=ROOT / "include", help="the folder that holds gpusig/*.h")
    parser.add_argument("--renew", action="store_true", help="write the baseline, and compare nothing")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        abi = describe(options.shared_object, options.include.resolve(), folder)
        close_foreign_structs(abi)
        if options.renew:
            BASELINE.write_bytes(lzma.compress(ElementTree.tostring(abi)))
            return
        baseline = lzma.decompress(BASELINE.read_bytes())
        drop_appended_fields(abi, ElementTree.fromstring(baseline))
        (folder / "old.abi").write_bytes(baseline)
        (folder / "new.abi").write_bytes(ElementTree.tostring(abi))
        command = ["abidiff", "--no-default-suppression", "--no-added-syms", "old.abi", "new.abi"]
        if subprocess.run(command, cwd=folder, check=False).returncode:
            sys.exit(f"{options.shared_object} would break programs built against {BASELINE.name}")


if __name__ == "__main__":
    main()
