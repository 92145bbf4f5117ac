"""Usage: tidy.py FOLDER FILE...

Runs clang-tidy on the C files, with the flags in FOLDER/compile_commands.json. A file that passed is not checked again
until its flags, the checks, clang-tidy's version, or the contents of it or a header that it includes have changed.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@functools.cache
def digest(path: str) -> str:
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    except OSError:
        return ""


def prerequisites(rule: str) -> list[str]:
    """The paths after the colon of a rule for make."""
    return shlex.split(rule.replace("\\\n", " ").partition(": ")[2])


def check(folder: str, source: str, record: Path) -> bool:
    """`record` holds the digest of each file that was read, if the check passed."""
    if record.exists() and all(digest(path) == old for path, old in json.loads(record.read_text()).items()):
        return True
    digest(str(ROOT / source))  # as it was before the check, in case it is edited meanwhile
    scratch = record.with_suffix(".new")
    command = ["clang-tidy", "--quiet", f"-p={folder}", f"--extra-arg-before=-Wp,-MD,{scratch}", str(ROOT / source)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    print(re.sub(r"(?m)^\d+ warnings? generated\.\n", "", done.stdout), end="", flush=True)
    if done.returncode == 0:
        scratch.write_text(json.dumps({path: digest(path) for path in prerequisites(scratch.read_text())}))
        scratch.replace(record)
    return done.returncode == 0


def main(folder: str, *sources: str) -> int:
    commands = {
        entry["file"]: entry["command"] for entry in json.loads(Path(folder, "compile_commands.json").read_text())
    }
    setup = subprocess.check_output(["clang-tidy", "--version"], text=True) + digest(str(ROOT / ".clang-tidy"))
    records = Path(folder, "passed").resolve()
    records.mkdir(exist_ok=True)

    def passes(source: str) -> bool:
        key = setup + source + commands.get(str(ROOT / source), "")
        return check(folder, source, records / hashlib.sha256(key.encode()).hexdigest())

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(passes, sources))) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
