"""gpusig.dask.filter_files on worker processes, against the command's batches."""

import errno
import json
import os
import resource
import signal
from pathlib import Path

import distributed
import numpy as np
import pytest

from gpusig import DeviceError, _devices
from gpusig.dask import filter_files
from recordings import CHAIN, assert_only_signals_filtered, noise, tree, write_arrays, write_formats, write_study


@pytest.fixture(scope="module")
def client(device):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def batch(client, backend, tmp_path, monkeypatch):
    """Filters in/ into out/, from a folder that is not the workers'."""
    monkeypatch.chdir(tmp_path)
    return lambda chain=CHAIN, inputs="in", **options: filter_files(chain, inputs, "out", rate=1000, **options)


@pytest.fixture
def command(gpusig, tmp_path, backend):
    def run(out_dir, *flags, code=0):
        words = (CHAIN, tmp_path / "in", "--out-dir", tmp_path / out_dir, "--rate", 1000, "--device", backend)
        return read_report(gpusig("filter", *words, "--report", "-", *flags, code=code).stdout)

    return run


def read_report(text):
    return by_input(map(json.loads, text.splitlines()))


def by_input(rows):
    return sorted(rows, key=lambda row: row["input"])


def having(status, rows):
    return [Path(row["input"]).stem for row in rows if row["status"] == status]


@pytest.fixture
def kill(client, tmp_path):
    """Has a worker send itself SIGKILL, once, when the second of its files reaches a state."""

    class Killer(distributed.WorkerPlugin):
        def __init__(self, state, marker):
            self.state, self.marker, self.seen = state, marker, 0

        def transition(self, key, start, finish, **_):
            self.seen += key.startswith("gpusig") and finish == self.state
            if self.seen == 2 and not os.path.exists(self.marker):
                os.mkdir(self.marker)  # which only one can
                os.kill(os.getpid(), signal.SIGKILL)

    yield lambda state: client.register_plugin(Killer(state, str(tmp_path / "killed")), name="killer")
    client.wait_for_workers(2, timeout=60)
    client.unregister_worker_plugin("killer")
    assert (tmp_path / "killed").exists()


def test_bytes_and_report_are_the_commands(batch, command, tmp_path):
    write_formats(tmp_path / "in")
    write_arrays(tmp_path / "in/day 2", 3)
    (tmp_path / "in/empty.npy").touch()
    (tmp_path / "in/gone.npy").symlink_to("nowhere")
    (tmp_path / "in/large.f32").write_bytes(noise(1 << 22).astype("<f4").tobytes())  # enough for four threads
    expected = command("out", "--recursive", "--zero-phase", code=3)
    os.rename("out", "its")

    with pytest.warns(RuntimeWarning, match="2 of 12 files failed; the first is .*empty.npy"):
        rows = batch(recursive=True, zero_phase=True, report="report.jsonl")
    assert tree(tmp_path / "out") == tree(tmp_path / "its")
    assert by_input(rows) == read_report((tmp_path / "report.jsonl").read_text())
    assert [{**row, "seconds": 0} for row in by_input(rows)] == [{**row, "seconds": 0} for row in expected]
    assert any(row["warnings"] for row in rows)


def test_each_resumes_the_other(batch, command, tmp_path):
    write_arrays(tmp_path / "in", 8)
    first = having("done", command("out", "--shard", "1/2"))
    rows = batch(resume=True, device="auto")  # which keeps the command's device
    assert having("skipped", rows) == first and 0 < len(first) == 8 - len(having("done", rows)) < 8
    assert len(having("skipped", command("out", "--resume"))) == 8

    for redo in (lambda: command("out", "--resume"), lambda: batch(resume=True)) * 2:
        write_arrays(tmp_path / "in", 8, frames=len(np.load("in/r00.npy")) + 4)
        assert len(having("done", redo())) == 8
    command("its")
    assert tree(tmp_path / "out") == tree(tmp_path / "its")
    assert len(having("skipped", batch(resume=True))) == 8
    assert len(having("done", batch(resume=True, zero_phase=True))) == 8


def test_a_file_in_the_way_is_kept(batch, tmp_path):
    write_arrays(tmp_path / "in", 2)
    batch()
    with pytest.warns(RuntimeWarning, match="2 of 2 .* neither overwrite=True nor resume=True"):
        batch()
    (tmp_path / "out/r01.npy").write_text("mine")
    with pytest.warns(RuntimeWarning, match="1 of 2 .* not as a batch left it"):
        batch(resume=True)
    assert (tmp_path / "out/r01.npy").read_text() == "mine"
    assert having("done", batch(resume=True, overwrite=True)) == ["r01"]


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"inputs": [Path("in"), "more/r01.npy"]}, ValueError, "1 name collision.*\n.*in/r01.npy and .*more/r01.npy"),
        ({"report": "in/r00.npy", "overwrite": True}, ValueError, "would replace an input"),
        ({"inputs": []}, OSError, "no recordings"),
        ({"chain": "nonsense"}, ValueError, "nonsense"),
        ({"device": "gpu:0,1"}, ValueError, "a worker has one device"),
        ({"device": "gpu:99"}, DeviceError, "."),
        ({"jobs": 2}, TypeError, "jobs"),
    ],
)
def test_refusals_come_before_any_writing(batch, tmp_path, arguments, kind, message):
    write_arrays(tmp_path / "in", 2)
    write_arrays(tmp_path / "more", 2)
    with pytest.raises(kind, match=message):
        batch(**arguments)
    assert not (tmp_path / "out").exists()


def test_coefficients_must_be_the_same_on_the_workers(batch, client, tmp_path):
    write_arrays(tmp_path / "in", 1)
    (tmp_path / "there").mkdir()
    np.save("taps.npy", [0.5, 0.5])
    np.save("there/taps.npy", [1.0, 0.0])
    (home,) = set(client.run(os.getcwd).values())
    client.run(os.chdir, tmp_path / "there")
    with pytest.raises(OSError, match="coefficient files"):
        batch("fir=taps.npy")
    client.run(os.chdir, home)
    assert having("done", batch(f"fir={tmp_path}/taps.npy"))


def test_no_room_stops_the_batch(batch, client, tmp_path):
    write_arrays(tmp_path / "in", 30)
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    client.run(resource.setrlimit, resource.RLIMIT_FSIZE, (4096, hard))
    try:
        with pytest.raises(OSError, match="no room") as caught:
            batch(report="report.jsonl")
        assert caught.value.errno == errno.EFBIG
        assert tree(tmp_path / "out") == {}
    finally:
        client.run(resource.setrlimit, resource.RLIMIT_FSIZE, (soft, hard))
    rows = read_report((tmp_path / "report.jsonl").read_text())
    assert (len(having("failed", rows)), len(having("stopped", rows))) == (1, 29)


def test_a_worker_keeps_one_context(batch, client, tmp_path, backend):
    write_arrays(tmp_path / "in", 8)
    assert {row["device"] for row in batch()} == {"cpu" if backend == "cpu" else "gpu:0"}
    assert max(client.run(lambda: len(_devices._idle)).values()) <= 1


@pytest.mark.parametrize("state", ["executing", "memory"])  # in the second, the output has its name already
def test_a_killed_worker_costs_nothing(batch, command, kill, tmp_path, state):
    write_arrays(tmp_path / "in", 12)
    kill(state)
    rows = batch(type="sigmf-meta" if state == "memory" else None)
    assert len(having("done", rows)) == 12
    flags = ("--type", "sigmf-meta") if state == "memory" else ()
    command("its", *flags)
    assert tree(tmp_path / "out") == tree(tmp_path / "its")
    assert len(having("skipped", command("out", "--resume", *flags))) == 12


def test_a_file_that_dask_gives_up_has_failed(batch, client, command, kill, tmp_path, monkeypatch):
    write_arrays(tmp_path / "in", 12)
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    kill("executing")
    with pytest.warns(RuntimeWarning, match="died"):
        rows = batch()
    assert len(having("done", rows)) + len(having("failed", rows)) == 12 > len(having("failed", rows))
    batch(resume=True)
    command("its")
    assert tree(tmp_path / "out") == tree(tmp_path / "its")


def test_only_signals_are_filtered(batch, tmp_path):
    table = write_study(tmp_path / "in" / "study.csv")
    batch("lowpass=40", zero_phase=True)
    assert_only_signals_filtered(tmp_path / "out" / "study.csv", table)
