"""miniSEED's clocks, gaps and volumes, against ObsPy."""

import io
import json
import resource

import numpy as np
import pytest
from scipy import signal

from filter_support import butter, error

obspy = pytest.importorskip("obspy")

START = obspy.UTCDateTime(2024, 5, 1)


def counts(n, seed=0):
    return np.random.default_rng(seed).integers(1000, 3000, n).astype(np.int32)


def pack(x, seconds=0, rate=20, channel="BHZ"):
    header = {"station": "A", "channel": channel, "sampling_rate": rate, "starttime": START + seconds}
    file = io.BytesIO()
    obspy.Trace(x, header).write(file, "MSEED", encoding="INT32", reclen=512)
    return file.getvalue()


def samples_of(raw, size):
    """Each sample's time and value, record by record, since ObsPy joins records whose times are only near."""
    traces = [obspy.read(io.BytesIO(raw[at : at + size]))[0] for at in range(0, len(raw), size)]
    return np.concatenate([t.times(reftime=START) for t in traces]), np.concatenate([t.data for t in traces])


def stamped(offsets, rate=0.1, size=100, channel="BHZ"):
    """Records that each start so many periods after the end of the one before."""
    starts = (np.arange(len(offsets)) * size + np.cumsum(offsets) - offsets[0]) / rate
    return b"".join(pack(counts(size, i), start, rate, channel) for i, start in enumerate(starts))


CLOCKS = {
    "slow": lambda: (stamped([0.4] * 30), 0.1),
    "fast": lambda: (stamped([-0.3] * 30), 0.1),
    "slow and then fast": lambda: (stamped([0.2] * 15 + [-0.2] * 15), 0.1),
    "jitter": lambda: (stamped([0.3, -0.3] * 15), 0.1),
    "a gap off the grid": lambda: (stamped([0.1] * 10 + [30.3] + [0.1] * 10), 0.1),
    "two rates": lambda: (pack(counts(20000), 0, 100.005) + pack(counts(20000), 20000 / 100.005, 99.998), 100),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_every_sample_keeps_its_time(gpusig, clock):
    raw, rate = CLOCKS[clock]()
    times, values = samples_of(raw, 512)
    got_times, got_values = samples_of(gpusig("filter", "copy", "-", "-o", "-", input=raw).stdout, 4096)
    assert np.array_equal(got_values, values) and np.abs(got_times - times).max() <= 0.5 / rate


@pytest.mark.parametrize("clock", CLOCKS)
def test_even_frames_keep_every_sample_and_its_time(gpusig, tmp_path, clock):
    raw, rate = CLOCKS[clock]()
    times, values = samples_of(raw, 512)
    gpusig("filter", "copy", "-", "-o", "out.npy", input=raw)
    got = np.load(tmp_path / "out.npy")[:, 0]
    frames = np.flatnonzero(~np.isnan(got))
    got_rate = json.loads(gpusig("info", "-", "--json", input=raw).stdout)["sample_rate"]
    assert np.array_equal(got[frames], values)
    # A clock that turns is fitted in pieces, each within half a period, which then take the nearest frames.
    assert np.abs(frames / got_rate - times).max() * rate <= (1 if clock == "slow and then fast" else 0.505)
    assert (got_rate == rate) == (clock == "jitter")


def test_a_drifting_trace_is_filtered_whole(gpusig, tmp_path, device):
    raw = stamped([0.4] * 80)
    times, values = samples_of(raw, 512)
    gpusig("filter", "highpass=0.01", "-", "-o", "out.mseed", "--device", device, input=raw)
    (got,) = obspy.read(tmp_path / "out.mseed")
    assert np.abs(got.times(reftime=START) - times).max() < 5
    assert error(got.data, signal.sosfilt(butter("highpass", 0.01, 100 / 1004), values)) < 1e-10


def test_channels_on_one_drifting_clock_share_their_frames(gpusig):
    raw = stamped([0.1] * 30) + stamped([0.0500001] * 60, size=50, channel="BHN")
    assert np.load(io.BytesIO(gpusig("filter", "copy", "-", "--type", "npy", "-o", "-", input=raw).stdout)).shape == (
        3000,
        2,
    )


SPANS = {"BHZ": (2, 900), "BHN": (0, 800), "BHE": (2, 900), "BH1": (0.5, 1000)}


@pytest.mark.parametrize("zero_phase", [False, True])
@pytest.mark.parametrize("output", ["out.mseed", "out.npy"])
def test_traces_that_start_apart_are_filtered_alone(gpusig, tmp_path, device, zero_phase, output):
    raw = b"".join(pack(counts(n, i), start, 20, name) for i, (name, (start, n)) in enumerate(SPANS.items()))
    gpusig("filter", "bandpass=0.2:4", "-", "-o", output, "--device", device, *["--zero-phase"] * zero_phase, input=raw)
    for i, (name, (start, n)) in enumerate(SPANS.items()):
        if output == "out.mseed":
            (trace,) = obspy.read(tmp_path / output).select(channel=name)
            got, seconds = trace.data, trace.stats.starttime - START
        else:
            column = np.load(tmp_path / output)[:, i]
            got, seconds = column[~np.isnan(column)], np.flatnonzero(~np.isnan(column))[0] / 20
        run = signal.sosfiltfilt if zero_phase else signal.sosfilt
        assert seconds == start and error(got, run(butter("bandpass", [0.2, 4], 20), counts(n, i))) < 1e-10


@pytest.mark.parametrize("flags", [(), ("--zero-phase",)])
def test_long_gaps_take_no_room(gpusig, tmp_path, flags):
    raw = b"".join(pack(counts(1000, i), 21600.003 * i, 100) for i in range(20))
    (tmp_path / "in.mseed").write_bytes(raw)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    said = gpusig("filter", "highpass=1", "in.mseed", "-o", "out.mseed", "--device", "cpu", *flags, preexec_fn=limit)
    assert f"19 gaps of NaN or Inf, {19 * 2159000} samples" in said.stderr
    for before, after in zip(obspy.read(tmp_path / "in.mseed"), obspy.read(tmp_path / "out.mseed"), strict=True):
        assert (after.stats.starttime, after.stats.npts) == (before.stats.starttime, 1000)
        run = signal.sosfiltfilt if flags else signal.sosfilt
        assert error(after.data[450:550], run(butter("highpass", 1, 100), before.data)[450:550]) < 1e-3


def test_a_gap_waits_as_a_length(gpusig):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    raw = pack(counts(100)) + pack(counts(100), 50000)
    flags = ("--nan", "interp", "--block", 4096, "--type", "f64", "--device", "cpu", "-o", "-")
    got = np.frombuffer(gpusig("filter", "copy", "-", *flags, input=raw, preexec_fn=limit).stdout)
    assert error(got, np.interp(np.arange(1000100), np.r_[:100, 1000000:1000100], np.tile(counts(100), 2))) < 1e-12


def test_filled_gaps_keep_their_length(gpusig, tmp_path):
    raw = pack(counts(100)) + pack(counts(100), 5000)
    gpusig("filter", "copy", "-", "-o", "out.mseed", "--nan", "interp", input=raw)
    (got,) = obspy.read(tmp_path / "out.mseed")
    assert error(got.data, np.interp(np.arange(100100), np.r_[:100, 100000:100100], np.tile(counts(100), 2))) < 1e-12


def control(number, kind, text="", size=512):
    return f"{number:06d}{kind}{text}".encode().ljust(size)


@pytest.mark.parametrize(
    "head",
    [
        control(1, "V ", "0100068 2.3092009,274,00:00:00.0000~2009,275~~~~") + control(2, "A ") + control(3, "S*"),
        control(1, "V ", "010  68 2.309" + "1,2,3\n" * 80) + control(2, "S ", "1,2,3\n" * 80),
        control(1, "  ", size=256),
        control(1, "  ", size=4096) * 3,
    ],
    ids=["volume", "volume that looks like a table", "noise", "more noise"],
)
def test_control_headers_and_noise_are_skipped(gpusig, tmp_path, head):
    raw = head + pack(counts(300)) + control(9, "  ") + pack(counts(300), 15)
    (tmp_path / "in").write_bytes(raw)
    for name, options in (("in", {}), ("-", {"input": raw})):
        assert not gpusig("filter", "copy", name, "-o", "out.npy", "--overwrite", **options).stderr
        assert np.array_equal(np.load(tmp_path / "out.npy")[:, 0], np.tile(counts(300), 2))


@pytest.mark.parametrize(
    ("name", "encoding"), [("s16", "INT16"), ("s32", "INT32"), ("f32", "FLOAT32"), ("f64", "FLOAT64")]
)
def test_sample_type(gpusig, tmp_path, name, encoding):
    gpusig("filter", "gain=6", "-", "-o", "out.mseed", "--sample-type", name, input=pack(counts(5000)))
    (got,) = obspy.read(tmp_path / "out.mseed")
    expected = counts(5000) * 10 ** (6 / 20)
    assert got.stats.mseed.encoding == encoding
    assert np.allclose(got.data, np.rint(expected) if name[0] == "s" else expected, 1e-7, 0)


def test_sample_types_that_do_not_fit(gpusig):
    arguments = ("filter", "gain=60", "-", "-o", "out.mseed", "--sample-type")
    assert "no 24-bit" in gpusig(*arguments, "s24", input=pack(counts(9)), code=2).stderr
    assert "9 samples clipped" in gpusig(*arguments, "s16", input=pack(counts(9))).stderr


@pytest.mark.filterwarnings("error::UserWarning")
def test_obspy_agrees_on_the_real_recording(gpusig, data, tmp_path, device):
    path = data / "sensors" / "seismic-3ch.mseed"
    gpusig("filter", "bandpass=0.01:0.1", path, "-o", "out.mseed", "--columns", "1,3", "--device", device)
    for i, (before, after) in enumerate(zip(obspy.read(path), obspy.read(tmp_path / "out.mseed"), strict=True)):
        assert (after.id, after.stats.starttime, after.stats.delta) == (before.id, before.stats.starttime, 1)
        expected = before.data if i == 1 else signal.sosfilt(butter("bandpass", [0.01, 0.1], 1), before.data)
        assert error(after.data, expected) < 1e-10


@pytest.mark.parametrize("encoding", ["STEIM1", "STEIM2"])
@pytest.mark.parametrize("order", "<>")
def test_reads_what_obspy_writes(gpusig, tmp_path, encoding, order):
    trace = obspy.Trace(counts(400), {"sampling_rate": 39.9997})
    trace.write(str(tmp_path / "in.mseed"), "MSEED", encoding=encoding, byteorder=order, reclen=256)
    assert not gpusig("filter", "copy", "in.mseed", "-o", "out.npy").stderr
    assert np.array_equal(np.load(tmp_path / "out.npy")[:, 0], counts(400))
