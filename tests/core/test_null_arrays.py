"""Every public function that returns a status refuses NULL for an array. The list is read from the headers."""

import ctypes as c
import re

import numpy as np
import pytest

from array_binding import operand
from binding import ROOT, Error, function

HEADERS = "".join(path.read_text() for path in sorted(ROOT.glob("include/gpusig/*.h")))
PROTOTYPES = {
    name: [" ".join(parameter.split()) for parameter in parameters.split(",")]
    for name, parameters in re.findall(r"GSIG_API gsig_status (\w+)\((.*?)\);", HEADERS, re.DOTALL)
}
OPTIONAL = ("out", "u", "delay")
KALMAN_SHAPES = {"x": (1, 2), "p": (1, 2, 2), "z": (1, 1, 1)}
NEEDED = [
    (name, parameter)
    for name, parameters in PROTOTYPES.items()
    for parameter in parameters
    if (found := re.fullmatch(r"(?:const )?gsig_array \*(?:const \*)?(\w+)", parameter)) and found[1] not in OPTIONAL
]


def argument(function_name, parameter, x):
    """A value that the call accepts, at least until it has seen its arrays."""
    kind, name = re.fullmatch(r"(?:const )?(.*?) ?(\w+)", parameter).groups()
    if "kalman" in function_name and name in KALMAN_SHAPES:
        return x.context.array(np.ones(KALMAN_SHAPES[name]))
    values = {
        "gsig_array *": None if name in OPTIONAL else x,
        "gsig_array *const *": (c.c_void_p * 2)(x._as_parameter_, x._as_parameter_),
        "gsig_context *": x.context,
        "gsig_operand": operand(x),
        "double": c.c_double(2),
        "int64_t": c.c_int64(1),
    }
    if kind.endswith("**"):
        return c.pointer(c.c_void_p(1))
    return values.get(kind, None if kind.endswith("*") else 2 if name == "count" else 0)


def test_the_headers_were_read():
    assert {("gsig_sum", "const gsig_array *x"), ("gsig_array_copy", "gsig_array *to")} <= set(NEEDED)


@pytest.mark.parametrize(("name", "missing"), NEEDED)
def test_null_is_refused(context, name, missing):
    x = context.array(np.ones(8))
    null = (c.c_void_p * 2)() if "*const *" in missing else None
    arguments = [null if parameter == missing else argument(name, parameter, x) for parameter in PROTOTYPES[name]]
    with pytest.raises(Error, match="NULL") as refusal:
        function(name)(*arguments)
    assert refusal.value.status == "invalid"
    assert not any(place[0] for place in arguments if isinstance(place, c.POINTER(c.c_void_p)))
