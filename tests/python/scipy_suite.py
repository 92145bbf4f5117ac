"""A pytest plugin that runs the installed SciPy's own tests on gpusig.signal:

    PYTHONPATH=tests/python pytest -p scipy_suite --pyargs scipy.signal.tests.test_upfirdn

Only a test that reaches one of our functions counts. One that fails is expected to if we raised NotImplementedError, or
if a file in differences/ has it; a line there is a kind from KINDS, a pattern for the test's name, and why.
"""

import collections
import fnmatch
import functools
import inspect
import json
import os
import types
from pathlib import Path

import pytest

KINDS = {
    "unsupported": "An argument or a type that raises NotImplementedError",
    "dtype": "The values agree, and the type of the result differs",
    "rounding": "Within gpusig's accuracy, where the test asks for SciPy's last digits",
    "message": "The same type of exception, in other words",
    "warning": "SciPy warns, and gpusig does not",
    "stricter": "gpusig raises where SciPy returns something",
    "lenient": "gpusig returns the right result where SciPy raises",
    "equivalent": "Another right answer, such as roots in another order",
    "internals": "The test mixes the function with SciPy's private ones",
}

calls = collections.Counter()
counts = collections.Counter()
replacements = {}


def shared_names(ours, theirs):
    return [n for n, value in vars(ours).items() if n[0] != "_" and callable(value) and n in theirs.__all__]


def counted(function):
    @functools.wraps(function)
    def wrapper(*args, **keywords):
        calls["made"] += 1
        return function(*args, **keywords)

    return wrapper if inspect.isfunction(function) else function


def stand_in(module, ours):
    """SciPy's own code goes on using SciPy's functions, through its private modules."""
    from scipy._lib import _array_api

    abilities = getattr(_array_api, "xp_capabilities_table", {})  # in which the tests look each function up
    for name in shared_names(ours, module):
        theirs = getattr(module, name)
        setattr(module, name, replacements.setdefault(theirs, counted(getattr(ours, name))))
        if theirs in abilities:
            abilities[replacements[theirs]] = abilities[theirs]


def pytest_configure():
    import scipy.signal

    import gpusig.signal

    stand_in(scipy.signal, gpusig.signal)
    if hasattr(gpusig.signal, "windows"):
        stand_in(scipy.signal.windows, gpusig.signal.windows)


def pytest_collection_modifyitems(items):
    """For what a test imported from a private module."""
    for module in {item.module for item in items}:
        for name, value in list(vars(module).items()):
            if isinstance(value, types.FunctionType) and value in replacements:
                setattr(module, name, replacements[value])


@functools.cache
def differences():
    lines = (line for path in Path(__file__).parent.glob("differences/*.txt") for line in path.read_text().splitlines())
    return [line.split(maxsplit=2) for line in lines if line and line[0] != "#"]


def kind_of(item, error):
    name = item.nodeid.rpartition(".py::")[2].removeprefix("::")
    for kind, pattern, _ in differences():
        if fnmatch.fnmatchcase(name, pattern.replace("[", "[[]")):
            assert kind in KINDS
            return kind
    return "unsupported" if isinstance(error, NotImplementedError) else None


def pytest_runtest_setup():
    calls.clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when == "call" and calls and not report.skipped:
        kind = "passed" if report.passed else kind_of(item, call.excinfo and call.excinfo.value)
        counts[kind or "unexplained"] += 1
        if kind and not report.passed:
            report.outcome, report.wasxfail = "skipped", kind
    return report


def pytest_terminal_summary(terminalreporter):
    terminalreporter.line(f"gpusig: {dict(counts)}")
    if path := os.environ.get("GPUSIG_SUITE_COUNTS"):
        Path(path).write_text(json.dumps(counts))
