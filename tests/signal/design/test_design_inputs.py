"""Every design function, with NULL pointers and wild numbers: a result is finite, or there is a message."""

import contextlib

import numpy as np
import pytest

import binding
import design_binding as design

WILD = [0, -1, 1, 5e-324, 1e-300, 1e-17, 1e-8, 1 - 1e-16, 999, 1e17, 1e300, -1.7e308, 1.7e308, np.inf, np.nan]
B, A, SOS, EDGES = [1, 3, 3, 1], [1, -0.5, 0.25], [1, 2, 1, 1, -0.5, 0.25] * 2, [0, 0.2, 0.3, 0.9]


def iir(function):
    def attempt(v, pick):
        band = pick(design.BANDS)
        params = {"family": pick(design.FAMILIES), "band": band, "rate": v(2), "ripple": v(1), "attenuation": v(60)}
        return function(pick([1, 2, 5, 12]), v([0.2, 0.4] if band.startswith("band") else 0.2), **params)

    return attempt


# `v` spoils some of the numbers that it is given, and `pick` chooses one of a list.
ATTEMPTS = {
    "iirfilter": iir(design.iirfilter),
    "iirfilter_zpk": iir(design.iirfilter_zpk),
    "iirfilter_tf": iir(design.iirfilter_tf),
    "iirord": lambda v, pick: design.iirord(
        v([0.1, 0.6]), v([0.2, 0.4]), band="bandstop", family=pick(design.FAMILIES), ripple=v(1), attenuation=v(60)
    ),
    "iirnotch": lambda v, _: design.iirnotch(v(0.1), v(30), v(2)),
    "iirpeak": lambda v, _: design.iirpeak(v(0.1), v(30), v(2)),
    "iircomb": lambda v, _: design.iircomb(9, freq=v(0.25), q=v(30), rate=v(2)),
    "firwin": lambda v, pick: design.firwin(pick([1, 31, 2]), v([0.2, 0.4]), rate=v(2), width=v(-1)),
    "firwin2": lambda v, pick: design.firwin2(pick([1, 2, 31]), v([0, 0.2, 0.2, 0.5, 1]), v([1, 1, 2, 0, 0])),
    "firls": lambda v, pick: design.firls(pick([1, 31]), v(EDGES), v([1, 1, 0, 0]), v([1, 2]), rate=v(2)),
    "remez": lambda v, pick: design.remez(
        pick([2, 3, 30, 31]), v(EDGES), v([1, 0]), v([1, 2]), rate=v(2), type=pick(range(3)), grid_density=pick([1, 16])
    ),
    "kaiserord": lambda v, _: design.kaiserord(v(60), v(0.1)),
    "kaiser_beta": lambda v, _: [design.kaiser_beta(v(60))],
    "kaiser_atten": lambda v, _: [design.kaiser_atten(11, v(0.1))],
    "roots": lambda v, pick: design.roots(v(pick([B, SOS, [1, 0, 0, 1, 0, 0, 1]]))),
    "zpk2tf": lambda v, _: design.zpk2tf(v(B), v(A), v(1)),
    "zpk2sos": lambda v, _: design.zpk2sos(v(B), [root := complex(v(1), v(1)), root.conjugate()], v(1)),
    "tf2zpk": lambda v, _: design.tf2zpk(v(B), v(A)),
    "tf2sos": lambda v, _: design.tf2sos(v(B), v(A)),
    "sos2tf": lambda v, _: design.sos2tf(v(SOS)),
    "sos2zpk": lambda v, _: design.sos2zpk(v(SOS)),
    "freqz": lambda v, _: design.freqz(v(B), v(A), v(EDGES), v(2)),
    "sosfreqz": lambda v, _: design.sosfreqz(v(SOS), v(EDGES), v(2)),
    "group_delay": lambda v, _: design.group_delay(v(B), v(A), v(EDGES), v(2)),
    "sosfilt_zi": lambda v, _: design.sosfilt_zi(v(SOS)),
    "lfilter_zi": lambda v, _: design.lfilter_zi(v(B), v(A)),
}


@pytest.mark.parametrize("name", ATTEMPTS)
def test_wild_numbers(name):
    rng = np.random.default_rng(1)

    def spoil(values):
        return np.where(rng.random(np.shape(values)) < 0.2, rng.choice(WILD, np.shape(values)), values)[()]

    for _ in range(500):
        with contextlib.suppress(binding.Error):
            result = ATTEMPTS[name](spoil, lambda options: options[rng.integers(len(options))])
            assert all(np.isfinite(part).all() for part in result)


@pytest.mark.parametrize("name", ATTEMPTS)
def test_null_pointers(name, monkeypatch):
    call = design.call

    def call_without_each_pointer(function, *args):
        for i, arg in enumerate(args):
            if not isinstance(arg, int | float):
                # NULL params are the defaults, which lack something that is required.
                with pytest.raises(binding.Error, match=None if hasattr(arg, "struct_size") else "is NULL"):
                    call(function, *args[:i], None, *args[i + 1 :])
        call(function, *args)

    monkeypatch.setattr(design, "call", call_without_each_pointer)
    ATTEMPTS[name](lambda values: values, lambda options: options[1])
