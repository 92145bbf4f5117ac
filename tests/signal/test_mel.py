"""Mel spectrograms and MFCC against their formulas, librosa and torchaudio."""

import numpy as np
import pytest
from scipy import signal

import binding
import mel_binding as ours
from array_binding import make
from binding import AUTO, Error, Format, Op
from mel_binding import SPEECH, mel_filters, mel_formula, melspectrogram, mfcc, mfcc_formula
from reference import in_double, noise, relative_rms
from transform_binding import check

RATE = 16000
FUNCTIONS = {"melspectrogram": (melspectrogram, mel_formula), "mfcc": (mfcc, mfcc_formula)}
TORCH_DEFAULTS = {"scale": "htk", "norm": "none", "pad": "reflect"}

# Frames of 400 have a kernel of their own on a GPU, up to 128 bands.
SETTINGS = [
    {},
    SPEECH,
    SPEECH | {"n_mels": 128, "pad": "reflect", "units": "log10"},
    SPEECH | {"n_mels": 129, "units": "db", "ref": 3},
    SPEECH | {"n_mels": 23, "hop": 1001, "center": False, "power": 1, "fmin": 300, "fmax": 3400},
    SPEECH | {"hop": 33, "nperseg": 255, "power": 1.5, "normalized": "window", "pad": "edge"},
    SPEECH | TORCH_DEFAULTS | {"units": "log", "offset": 1e-2},
    SPEECH | {"n_mels": 21, "fmax": 11000, "window": "boxcar", "units": "db", "amin": 5},
    SPEECH | {"n_mels": 20, "fmin": 7800, "fmax": 9000},
    SPEECH | {"units": "db", "top_db": 6},
    SPEECH | {"units": "log10", "top_db": 8, "ref": AUTO},
    {"nfft": 512, "nperseg": 400, "hop": 160, "n_mels": 40, "window": "hamming", "normalized": "frame_length"},
    {"nfft": 301, "nperseg": 100, "n_mels": 22, "power": 1, "pad": "reflect"},
    {"nfft": 1024, "hop": 255, "n_mels": 30, "power": 3, "center": False, "scale": "htk"},
]


def describe(fields):
    return ",".join(f"{name}={value}" for name, value in fields.items()) if isinstance(fields, dict) else None


def compare(context, name, x, **fields):
    function, formula = FUNCTIONS[name]
    check(function(context.array(x), RATE, **fields), formula(x, RATE, **fields), x)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "int32"])
@pytest.mark.parametrize("fields", SETTINGS, ids=describe)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_settings(context, name, fields, dtype):
    compare(context, name, noise((3, 6007), dtype), **fields)


@pytest.mark.parametrize("nfft", [400, 256])
@pytest.mark.parametrize("fields", [{"n_mfcc": 1}, {"n_mfcc": 13, "lifter": 22}, {"n_mfcc": 39, "ortho": False}])
def test_the_dct(context, nfft, fields):
    compare(context, "mfcc", noise(4000, "float32"), nfft=nfft, n_mels=39, **fields)


@pytest.mark.parametrize(("nfft", "n_mels"), [(400, 20), (512, 250), (506, 20)])
def test_more_frames_than_a_slice(context, nfft, n_mels):
    compare(context, "mfcc", noise((2, 9000), "float32"), nfft=nfft, hop=1, n_mels=n_mels)


@pytest.mark.parametrize("nfft", [400, 128])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_axes_and_strides(context, axis, nfft):
    x = np.moveaxis(noise((4, 3, 2500), "float32"), -1, axis)
    for part in (np.s_[:], np.s_[::-2, 1:, ::2]):
        expected = mel_formula(np.moveaxis(x[part], axis, -1), RATE, nfft=nfft, n_mels=20)
        result = melspectrogram(context.array(x)[part], RATE, nfft=nfft, n_mels=20, axis=axis)
        check(result, np.moveaxis(expected, -2, axis % 3), x)


@pytest.mark.parametrize("pad", ["zero", "edge", "reflect"])
@pytest.mark.parametrize("nfft", [400, 33])
def test_short_signals(context, nfft, pad):
    for length in (1, 2, nfft // 2, nfft // 2 + 1, nfft - 1, nfft, nfft + 1):
        compare(context, "melspectrogram", noise(length, "float32"), nfft=nfft, hop=8, n_mels=5, pad=pad)


@pytest.mark.parametrize("fields", [{}, {"top_db": 80}])
@pytest.mark.parametrize(
    ("shape", "center", "expected"),
    [((0,), True, (20, 0)), ((2, 399), False, (2, 20, 0)), ((0, 500), True, (0, 20, 4))],
)
def test_empty_results(context, shape, center, expected, fields):
    assert mfcc(context.empty(shape, "float32"), RATE, center=center, **SPEECH, **fields).shape == expected


def test_null_params_are_the_defaults(context):
    x = noise(5000, "float32")
    for name, (_, formula) in FUNCTIONS.items():
        check(make(name, context.array(x), float(RATE), binding.c_void_p()), formula(x, RATE), x)


def test_a_window_of_values(context):
    x, window = noise(3000, "float32"), signal.get_window("blackman", 300)
    result = melspectrogram(context.array(x), RATE, nperseg=300, window_values=window.ctypes.data, **SPEECH)
    check(result, mel_formula(x, RATE, nperseg=300, window="blackman", **SPEECH), x)


@pytest.mark.parametrize("nfft", [400, 512])
def test_nan_spoils_only_its_frames_and_silence_reads_amin(context, nfft):
    x = np.zeros((2, 8000), "float32")
    x[1, 4000] = np.nan
    result = melspectrogram(context.array(x), RATE, nfft=nfft, hop=160, n_mels=40, units="db").numpy()
    expected = np.full(result.shape, -100.0)
    expected[1, :, 24:27] = np.nan
    np.testing.assert_allclose(result, expected, rtol=1e-6)


@pytest.mark.parametrize(("layout", "dtype"), [("planar", "float32"), ("interleaved", "int16"), ("planar", "float64")])
@pytest.mark.parametrize(
    "fields",
    [
        SPEECH | {"pad": "reflect"},
        SPEECH | {"hop": 530, "pad": "edge"},
        SPEECH | {"center": False},
        {"nfft": 64, "hop": 1, "n_mels": 20, "pad": "reflect"},
        {"nfft": 255, "hop": 100, "n_mels": 20, "pad": "reflect"},
    ],
    ids=describe,
)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_streams(context, name, fields, layout, dtype):
    x = noise((3, 2400), dtype)
    op = Op(context, name, Format(dtype=dtype, layout=layout, channels=3, rate=RATE), **as_options(fields))
    expected = FUNCTIONS[name][1](x, RATE, **fields).transpose(2, 0, 1)
    for sizes in ([fields["nfft"] // 2, 1, 0, *np.random.default_rng(2).integers(0, 600, 9)], [37], [2400]):
        check(context.array(op.stream(x if layout == "planar" else x.T, sizes)), expected, x)
        op.reset()


def as_options(fields):
    return {name: str(value).lower() for name, value in fields.items()}


@pytest.mark.parametrize(("center", "first"), [(True, 0), (False, 200 / RATE)])
def test_frames_are_timed_at_their_centres(context, center, first):
    given = Format(rate=RATE, length=1000)
    op = Op(context, "melspectrogram", given, **as_options(SPEECH | {"center": center}))
    x, room = context.array(noise((1000, 1), "float32")), op.empty_output(op.max_output(1000))
    target = binding.block(room, op.output)
    op.process(binding.block(x, given), target)
    assert (target.time, op.output.rate, op.output.length) == (first, 100, 7 if center else 4)


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("melspectrogram", {"n_mels": 0}, "n_mels"),
        ("melspectrogram", {"nfft": 0}, "nfft"),
        ("melspectrogram", {"hop": 0}, "hop"),
        ("melspectrogram", {"nperseg": 4096}, "nperseg"),
        ("melspectrogram", {"fmin": 8000}, "fmin"),
        ("melspectrogram", {"fmax": np.nan}, "fmax"),
        ("melspectrogram", {"window": "hanm"}, "hanm"),
        ("melspectrogram", {"pad": 3}, "pad"),
        ("melspectrogram", {"power": 0}, "power"),
        ("melspectrogram", {"top_db": 80}, "top_db needs units"),
        ("melspectrogram", {"axis": 1}, "axis"),
        ("mfcc", {"top_db": -1}, "top_db"),
        ("mfcc", {"amin": 0}, "amin"),
        ("mfcc", {"units": "linear"}, "units"),
        ("mfcc", {"n_mfcc": 129}, "n_mfcc"),
        ("mfcc", {"n_mfcc": 129, "top_db": 80}, "n_mfcc"),
    ],
)
def test_bad_settings_are_named(context, name, fields, words):
    with pytest.raises(Error, match=words) as error:
        FUNCTIONS[name][0](context.empty((100,), "float32"), RATE, **fields)
    assert error.value.status == "invalid"


def test_other_refusals(context):
    with pytest.raises(Error, match="real samples"):
        mfcc(context.empty((100,), "complex64"), RATE)
    with pytest.raises(Error, match="rate"):
        mfcc(context.empty((100,), "float32"), 0)
    with pytest.raises(Error, match="rate"):
        mel_filters(np.nan)
    with pytest.raises(Error, match="ref=auto"):
        Op(context, "mfcc", Format(rate=RATE), ref="auto")
    for value, words in ((0.0, "zero"), (np.nan, "finite")):
        window = np.full(2048, value)
        with pytest.raises(Error, match=words):
            mfcc(context.empty((100,), "float32"), RATE, window_values=window.ctypes.data, normalized="window")


@pytest.mark.parametrize("scale", ["slaney", "htk"])
def test_the_scales_and_filters(scale):
    code = binding.enum("mel_scale").index(scale)
    for hz in (0, 440, 1000, 12345):
        assert binding.call("hz_to_mel", code, hz) == pytest.approx(ours.to_mel(hz, scale), 1e-12)
        assert binding.call("mel_to_hz", code, ours.to_mel(hz, scale)) == pytest.approx(hz, 1e-12)
    for fields in ({}, {"nfft": 65, "norm": "none"}, {"n_mels": 1, "fmin": 100, "fmax": 30000}):
        expected = ours.filters_formula(22050, scale=scale, **fields)
        assert relative_rms(mel_filters(22050, scale=scale, **fields), expected) < 1e-12


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("fields", "theirs"),
    [
        ({}, {}),
        (SPEECH | {"pad": "reflect"}, {"n_fft": 400, "hop_length": 160, "n_mels": 80, "pad_mode": "reflect"}),
        (
            {"nperseg": 1001, "hop": 512, "scale": "htk", "fmin": 50, "power": 1, "center": False},
            {"win_length": 1001, "htk": True, "fmin": 50, "power": 1, "center": False},
        ),
    ],
)
def test_equals_librosa(context, fields, theirs, dtype):
    librosa = pytest.importorskip("librosa")
    x = noise((2, 9000), dtype) * np.geomspace(1, 1e-6, 9000, dtype=dtype)
    array, given = context.array(x), {"y": in_double(x), "sr": RATE, "dtype": "float64", **theirs}
    bands = librosa.feature.melspectrogram(**given)
    check(melspectrogram(array, RATE, **fields), bands, x)
    check(
        melspectrogram(array, RATE, units="db", ref=AUTO, top_db=80, **fields),
        librosa.power_to_db(bands, ref=np.max),
        x,
    )
    check(mfcc(array, RATE, top_db=80, lifter=22, **fields), librosa.feature.mfcc(lifter=22, **given), x)


@pytest.mark.parametrize(
    "fields",
    [
        SPEECH | TORCH_DEFAULTS,
        SPEECH | {"nfft": 512, "nperseg": 401, "normalized": "window", "power": 1, "fmin": 20, "fmax": 7600},
        SPEECH | {"normalized": "frame_length", "center": False},
    ],
    ids=describe,
)
def test_equals_torchaudio(context, fields):
    torch, transforms = pytest.importorskip("torch"), pytest.importorskip("torchaudio.transforms")
    x = noise((2, 9000), "float32") * np.geomspace(1, 1e-6, 9000, dtype="float32")
    array, keywords = context.array(x), ours.for_torchaudio(**fields)

    def theirs(transform):
        return transform(torch.from_numpy(x)).numpy()

    check(melspectrogram(array, RATE, **fields), theirs(transforms.MelSpectrogram(RATE, **keywords)), x)
    check(mfcc(array, RATE, n_mfcc=40, top_db=80, **fields), theirs(transforms.MFCC(RATE, melkwargs=keywords)), x)
    logs = mfcc(array, RATE, n_mfcc=40, units="log", offset=1e-6, **fields)
    check(logs, theirs(transforms.MFCC(RATE, log_mels=True, melkwargs=keywords)), x)
