"""Chain strings: what they mean, in blocks of any size, and how their mistakes are reported."""

import math
import re
from ctypes import byref

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile

from binding import DTYPES, Block, Context, Error, Format, block, call
from filter_binding import Chain, chain_apply, format_of
from reference import assert_filtered, in_double, noise, spectrogram

RATE = 8000


def random_stage(rng, rate):
    """The text, the rate after it, and either sections or a function of (frames, channels)."""
    kind = rng.choice(["iir", "iir", "notch", "fir", "resample", "gain", "shift", "copy"])
    low, high = np.sort(rng.uniform(0.01, 0.45, 2) * rate).round(3) + np.array([0, 1])
    band = rng.choice(["lowpass", "highpass", "bandpass", "bandstop"])
    edges, text = ([low, high], f"{band}={low}:{high}") if "band" in band else (high, f"{band}={high}")
    if kind == "iir":
        order, design = rng.integers(1, 7), rng.choice(["butter", "cheby1", "cheby2", "ellip", "bessel"])
        sos = signal.iirfilter(order, edges, 1, 60, band, False, design, "sos", rate)
        return f"{text}:order={order}:design={design}", rate, sos
    if kind == "notch":
        return f"notch={low / 2}:10:2", rate, np.array([np.r_[signal.iirnotch(f, 10, rate)] for f in (low / 2, low)])
    if kind == "fir":
        h = signal.firwin(rng.choice([5, 63, 401]), edges, pass_zero=band, fs=rate)
        return f"{text}:design=fir:taps={len(h)}", rate, lambda x: signal.fftconvolve(x, h[:, None], "same", 0)
    if kind == "resample":
        up, down = rng.choice([1, 2, 5], 2)
        new = rate * up / down
        return f"resample={new}:quality=scipy", new, lambda x: signal.resample_poly(x, up, down)
    if kind == "shift":
        return f"shift={-low}", rate, lambda x: x * np.exp(-2j * np.pi * low / rate * np.arange(len(x)))[:, None]
    return ("gain=-3", rate, lambda x: x * 10 ** (-3 / 20)) if kind == "gain" else ("copy", rate, np.empty((0, 6)))


def random_chain(rng, x, zero_phase):
    """Its text, and what SciPy makes of `x`."""
    texts, rate, sos, y = [], RATE, np.empty((0, 6)), in_double(x)

    def end_run():
        return (signal.sosfiltfilt if zero_phase else signal.sosfilt)(sos, y, 0) if len(sos) else y

    for _ in range(rng.integers(1, 6)):
        text, rate, effect = random_stage(rng, rate)
        texts.append(text)
        y, sos = (effect(end_run()), sos[:0]) if callable(effect) else (y, np.r_[sos, effect])
    return ",".join([*texts, "gain=0"]), end_run()


@pytest.mark.parametrize("zero_phase", [False, True])
@pytest.mark.parametrize("seed", range(60))
def test_random_chains_cut_at_random(context, seed, zero_phase):
    rng = np.random.default_rng(seed)
    x = noise((rng.integers(5000, 12000), rng.choice([1, 2, 5, 9])), rng.choice(DTYPES), seed)
    text, expected = random_chain(rng, x, zero_phase)
    whole = chain_apply(context.array(x), RATE, text, 0, zero_phase=zero_phase).numpy()
    like = in_double(x).astype(whole.dtype)
    assert_filtered(whole, expected, like)

    layout = rng.choice(["interleaved", "planar"])
    turn = np.transpose if layout == "planar" else np.asarray
    chain = Chain(context, text, format_of(turn(x), layout, RATE), zero_phase=zero_phase, memory_limit=100000)
    sizes = [0, 1, 300, *rng.integers(0, 10 ** rng.integers(1, 5), 6)]
    for _ in range(2):
        assert_filtered(turn(chain.stream(turn(x), rng.permutation(sizes))), whole, like)
        chain.reset()


def host_block(x):
    return Block(data=x.ctypes.data, frames=len(x), capacity=len(x))


@pytest.mark.parametrize("size", [100, 30000])
def test_host_blocks_and_draining_a_frame_at_a_time(context, size):
    x = noise((2 * size, 2), "int16")
    chain = Chain(context, "lowpass=1k:design=fir:taps=21,resample=24k:scipy", format_of(x, "interleaved", RATE))
    room, parts = np.empty((3 * size, 2), "float32"), []
    for piece in np.split(x, 2):
        out = host_block(room)
        call("op_process_host", chain, byref(host_block(piece)), byref(out))
        parts.append(room[: out.frames].copy())
    out = host_block(room[:1])
    while call("op_drain_host", chain, byref(out)) or out.frames:
        assert out.time == pytest.approx(sum(map(len, parts)) / 24000)
        parts.append(room[:1].copy())
    smooth = signal.fftconvolve(in_double(x), signal.firwin(21, 1000, fs=RATE)[:, None], "same", 0)
    assert_filtered(np.concatenate(parts), signal.resample_poly(smooth, 3, 1), x)


def test_a_block_of_many_slices(context):
    x = noise((2, 1_300_000), "float32")
    y = chain_apply(context.array(x), RATE, "gain=6,resample=16k:scipy,gain=-6").numpy()
    assert_filtered(y, signal.resample_poly(in_double(x), 2, 1, 1), x)


def test_a_chain_may_end_in_spectra(context):
    x = noise((5000, 1), "float32")
    chain = Chain(context, "gain=20,spectrogram:nperseg=256:hop=100", format_of(x, "interleaved", RATE))
    assert_filtered(chain.stream(x, [777])[:, 0].T, spectrogram(10 * x[:, 0], RATE, nperseg=256, hop=100), x / 100)


@pytest.mark.parametrize("dtype", ["int16", "int32"])
def test_integer_output_is_rounded_saturated_and_counted(context, dtype):
    limit = -float(np.iinfo(dtype).min)
    x = np.r_[np.array([0.4, 0.6, -0.6, 2.5, limit - 1, limit, -limit, -limit - 1, np.inf, np.nan]) / limit][:, None]
    chain = Chain(context, "copy", format_of(x, "interleaved"), dtype=dtype)
    expected = [0, 1, -1, 2, limit - 1, limit - 1, -limit, -limit, limit - 1, 0]
    assert chain.stream(x, [4])[:, 0].tolist() == expected
    assert chain.clipped() == 4


@pytest.mark.parametrize("dtype", DTYPES)
def test_copy_keeps_every_bit(context, dtype):
    x = noise((3, 1000), dtype)
    assert chain_apply(context.array(x), RATE, "copy,copy").numpy().tobytes() == x.tobytes()


def test_an_array_has_no_room_for_more_channels(context):
    with pytest.raises(Error, match="must keep the number of channels"):
        chain_apply(context.array(noise((2, 4000), "complex64")), RATE, "channelize=4")


@pytest.mark.parametrize("limit", [128 << 20, 1 << 30])
def test_an_array_goes_in_slices_when_memory_is_short(device, limit):
    """On a GPU, the input, the output and what lies between the stages take 24, 48 and 96 MB."""
    context, x = Context(device), noise((2, 6_000_000 if device == "gpu" else 6000), "int16")
    call("pool_set_limit", context, limit)
    y = chain_apply(context.array(x), RATE, "gain=-6", wide=True, dtype=DTYPES.index("float32")).numpy()
    assert_filtered(y, in_double(x) * 10 ** (-6 / 20), x)


def test_wide_keeps_a_small_signal_on_a_large_offset(context):
    x = 2**30 + noise(20000, "int16").astype("int32") // 256
    y = chain_apply(context.array(x), RATE, "highpass=100", wide=True, zero_phase=True).numpy()
    expected = signal.sosfiltfilt(signal.butter(4, 100, "highpass", fs=RATE, output="sos"), in_double(x - 2**30))
    assert np.std(y - expected) <= 1e-6 * np.std(expected)


@pytest.mark.parametrize("text", ["highpass=20,resample=4k", "highpass=20,resample=4k,lowpass=1k,resample=2k"])
def test_zero_phase_drains_through_later_stages_in_large_blocks(context, text):
    x = noise((200_000, 2), "float32")
    chain = Chain(context, text, format_of(x, "interleaved", RATE), zero_phase=True)
    source, room = context.array(x), chain.empty_output(len(x))
    target, sizes = block(room, chain.output), []
    chain.process(block(source, chain.input), target)
    while chain.drain(target) or target.frames:
        sizes.append(target.frames)
    assert sum(sizes) == len(x) * chain.output.rate / RATE
    assert len(sizes) < 20


def test_a_shift_keeps_its_phase(context):
    x = np.ones(3_000_000, "float32")
    y = chain_apply(context.array(x), RATE, "shift=1234.5")[-1000:].numpy()
    np.testing.assert_allclose(
        y, np.exp(2j * np.pi * (np.arange(2_999_000, 3_000_000) * 2469 % 16000) / 16000), atol=1e-6
    )


def plan(text, **fields):
    return Chain(None, text, Format(rate=48000, channels=2), **fields)


@pytest.mark.parametrize(
    ("text", "described"),
    [
        ("highpass=20", "highpass=20:order=4:design=butter"),
        (" notch = 1.1k , copy", "notch=1100:q=30:harmonics=1,copy"),
        ("bandpass=0.5:40:2:ellip", "bandpass=0.5:40:order=2:design=ellip:ripple=1:attenuation=60"),
        ("resample:quality=scipy:rate='16k'", "resample=16000:quality=scipy"),
        ("gain=0.30000000000000004", "gain=0.30000000000000004"),
    ],
)
def test_a_description_is_complete_and_means_the_same(text, described):
    assert plan(text).describe() == described
    assert plan(described).describe() == described


def test_latency():
    assert call("op_latency", plan("highpass=20,notch=50")) == 0
    assert call("op_latency", plan("resample=24k:scipy,lowpass=1k:design=fir:taps=49")) == pytest.approx(
        22 / 48e3 + 1e-3  # SciPy puts two zeros before its 41 taps
    )
    assert call("op_latency", plan("highpass=20", zero_phase=True)) == math.inf


def test_response():
    hz = np.linspace(1, 7000, 300)
    sos, h = signal.butter(4, 200, "highpass", fs=48000, output="sos"), signal.firwin(31, 3000, fs=48000)
    gain, delay = plan("highpass=200,gain=6,lowpass=3k:design=fir:taps=31").response(hz)
    iir = signal.sosfreqz(sos, hz, fs=48000)[1]
    fir = signal.freqz(h, 1, hz, fs=48000)[1] * np.exp(2j * np.pi * hz * 15 / 48000)
    np.testing.assert_allclose(gain, iir * fir * 10**0.3, rtol=1e-7)
    expected_delay = sum(signal.group_delay((s[:3], s[3:]), hz[1:], fs=48000)[1] for s in sos) / 48000
    np.testing.assert_allclose(delay[1:], expected_delay, atol=1e-8)
    np.testing.assert_allclose(plan("highpass=200", zero_phase=True).response(hz)[0], np.abs(iir) ** 2, rtol=1e-7)
    with pytest.raises(Error, match="spectrogram is not a linear filter"):
        plan("spectrogram").response(hz)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("^", "name is missing"),
        ("gain=1,^", "name is missing"),
        ("gain=1,^hipass=20", "did you mean 'highpass'"),
        ("lowpass=20:^ordr=2", "did you mean 'order'"),
        ("lowpass^", "freq is not set"),
        ("bandpass=20^,copy", "high is not set"),
        ("lowpass=^", "freq has no value"),
        ("lowpass=^2x", "not a frequency"),
        ("lowpass=20:order=^0", "range is 1 to 64"),
        ("lowpass=20:^freq=30", "given twice"),
        ("notch=50:q=3:^2", "needs a key"),
        ("gain=1:^2", "no more values"),
        ("copy=^1", "no values"),
        ("fir=^'a,b", "not closed"),
        ("fir='é'^b", "must follow"),
        ("resample=16k,^lowpass=9k", "9000 Hz.*8000 Hz"),
        ("^lowpass=24k", "24000 Hz.*24000 Hz"),
        ("^highpass=0", "above 0"),
        ("^bandpass=40:20", "40 Hz.*20 Hz"),
        ("^notch=10k:harmonics=3", "harmonic 3: 30000 Hz"),
        ("^lowpass=1k:design=fir", "taps=N"),
        ("^lowpass=1k:design=fir:taps=10", "odd"),
        ("^lowpass=1k:taps=11", "design=fir"),
        ("^lowpass=1k:ripple=1", "cheby1"),
        ("^resample=4G", "factor of 65536"),
        ("^resample=16000.000001:scipy", "whole numbers"),
        ("^shift=30k", "Nyquist"),
        ("spectrogram,^gain=1", "takes samples, not spectra"),
    ],
)
def test_a_mistake_is_pointed_at(marked, words):
    with pytest.raises(Error) as caught:
        plan(marked.replace("^", ""))
    cause, line, caret = str(caught.value).split("\n")
    assert re.search(words, cause)
    assert (line, caret) == ("  " + marked.replace("^", ""), "  " + " " * marked.index("^") + "^")


def test_coefficients_from_files(context, tmp_path):
    x, h = noise((3000, 2), "float64"), noise((40, 2), "float32")
    sos = signal.butter(5, 0.2, output="sos")
    np.save(tmp_path / "a:b,'c.npy", h)
    np.savetxt(tmp_path / "row.txt", h[:, :1].T, delimiter=", ", header="a comment")
    np.savetxt(tmp_path / "sos.txt", sos)
    np.save(tmp_path / "sos.npy", sos)
    wavfile.write(tmp_path / "room.wav", RATE, h)
    each, first = (signal.fftconvolve(x, in_double(taps), axes=0)[:3000] for taps in (h, h[:, :1]))
    for text, expected in {
        f"fir='{tmp_path}/a:b,''c.npy'": each,
        f"fir={tmp_path}/room.wav": each,
        f"fir={tmp_path}/row.txt": first,
        f"sos={tmp_path}/sos.txt": signal.sosfilt(sos, x, 0),
        f"sos={tmp_path}/sos.npy": signal.sosfilt(sos, x, 0),
    }.items():
        chain = Chain(context, text, format_of(x, "interleaved", RATE))
        assert chain.describe() == text
        assert_filtered(chain.stream(x, [1000]), expected, x)
    with pytest.raises(Error, match="8000 Hz and the signal at 48000 Hz"):
        plan(f"fir={tmp_path}/room.wav")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("fir", "", "no coefficients"),
        ("fir", "1\n2\nx3\n", "line 3: 'x3'"),
        ("fir", "1\nnan\n", "line 2: 'nan'"),
        ("fir", "1 2\n3\n", "line 2 has 1 values"),
        ("fir", "1 2 3\n4 5 6\n", "3 channels and the input 2"),
        ("sos", "1 0 0 1 0\n", "rows of 5"),
        ("sos", "1 0 0 0 1 0\n", "a0 = 0"),
        ("sos", "1 0 0 1 -2.5 1\n", "unstable"),
    ],
)
def test_bad_coefficient_files(tmp_path, name, content, words):
    (tmp_path / "c.txt").write_text(content)
    with pytest.raises(Error, match=words):
        plan(f"{name}={tmp_path}/c.txt")


@pytest.mark.parametrize("function", ["op_process", "op_process_host"])
@pytest.mark.parametrize(
    ("layout", "offset"), [("interleaved", 0), ("interleaved", 199), ("planar", 99), ("planar", 101)]
)
def test_overlapping_blocks_are_refused(context, function, layout, offset):
    chain = Chain(context, "lowpass=1k", Format(channels=2, layout=layout, rate=RATE))
    host = np.zeros(1000, "float32")
    memory = context.array(host)
    start = memory.data if function == "op_process" else host.ctypes.data
    source, target = Block(data=start, frames=100, pitch=200), Block(data=start + 4 * offset, capacity=100, pitch=200)
    with pytest.raises(Error, match="overlap"):
        call(function, chain, byref(source), byref(target))
    target.data = start + 4 * (100 if layout == "planar" else 200)
    call(function, chain, byref(source), byref(target))
    assert target.frames == 100
