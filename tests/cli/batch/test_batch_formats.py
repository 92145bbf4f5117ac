"""Batches of tables, raw samples and SigMF pairs."""

import json
import os

import numpy as np
import pytest
from scipy.signal import sosfiltfilt

from batch_support import having, kill_and_resume, lines, tree
from filter_support import butter, error, noise

X = noise(500, 2, "float64")


def table(path, delimiter=",", rows=slice(None)):
    path.parent.mkdir(exist_ok=True)
    columns = np.column_stack([np.arange(len(X)) / 100, X])[rows]
    np.savetxt(
        path, columns, ["%.2f", "%.17g", "%.17g"], delimiter, header=delimiter.join(["time (s)", "a", "b"]), comments=""
    )


def pair(stem, x, **fields):
    stem.parent.mkdir(exist_ok=True)
    described = {"core:datatype": "rf32_le", "core:sample_rate": 1000, "core:version": "1.0.0", **fields}
    meta = {"global": described, "captures": [{"core:sample_start": 0}], "annotations": []}
    stem.with_suffix(".sigmf-meta").write_text(json.dumps(meta))
    x.astype("<f4").tofile(stem.with_suffix(".sigmf-data"))


def test_tables_keep_their_extensions(gpusig, tmp_path, device):
    delimiters = {"a.csv": ",", "b.tsv": "\t", "c.dat": ";", "d.LOG": ","}
    for name, delimiter in delimiters.items():
        table(tmp_path / "in" / name, delimiter)
    table(tmp_path / "in/dropped.csv", rows=np.r_[:200, 220:500])
    words = ("lowpass=10", "in", "--zero-phase", "--out-dir", "out", "--report", "-", "--device", device)
    reason = lines(gpusig("filter", *words, code=3).stdout)["in/dropped.csv"]["error"]
    assert "202" in reason and "--regrid" in reason
    assert sorted(tree(tmp_path / "out")) == list(delimiters)
    for name, delimiter in delimiters.items():
        got = np.loadtxt(tmp_path / "out" / name, delimiter=delimiter, skiprows=1)
        assert error(got[:, 1:], sosfiltfilt(butter("lowpass", 10, 100), X, 0)) < 1e-5


def test_formats_that_are_only_read(gpusig, tmp_path, data):
    np.savez(tmp_path / "a.npz", x=X)
    lvm = min((data / "sensors").rglob("*.lvm"))
    gpusig("filter", "copy", "a.npz", lvm, "--out-dir", "out")
    assert set(tree(tmp_path / "out")) == {"a.npy", f"{lvm.stem}.tsv"}


def test_format_takes_every_file(gpusig, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.bin", "b.dat", "c", ".d"):
        X.tofile(tmp_path / "in" / name)
    words = ("filter", "copy", "in", "--raw-channels", 2, "--out-dir", "out", "--resume", "--report", "-")
    gpusig(*words, "--format", "f64")
    assert sorted(tree(tmp_path / "out")) == ["a.bin", "b.npy", "c.npy"]
    assert (tmp_path / "out/a.bin").read_bytes() == X.tobytes() and np.array_equal(np.load(tmp_path / "out/c.npy"), X)
    assert len(having("done", gpusig(*words, "--format", "s16"))) == 3


@pytest.mark.parametrize("half", ["meta", "data"])
def test_a_pair_is_one_recording(gpusig, tmp_path, half):
    def run(*flags, code=0):
        inputs = ("in", f"in/a.sigmf-{half}")
        return gpusig("filter", "copy", *inputs, "--out-dir", "out", "--report", "-", "--resume", *flags, code=code)

    pair(tmp_path / "in/a", X[:, 0])
    assert list(lines(run().stdout)) == ["in/a.sigmf-meta"]
    whole = tree(tmp_path / "out")
    assert (
        sorted(whole) == ["a.sigmf-data", "a.sigmf-meta"] and whole["a.sigmf-data"] == X[:, 0].astype("<f4").tobytes()
    )
    assert having("skipped", run())

    output = tmp_path / f"out/a.sigmf-{half}"
    output.unlink()  # as a kill between the two halves leaves it
    assert having("done", run()) and tree(tmp_path / "out") == whole
    os.utime(tmp_path / f"in/a.sigmf-{half}", (1, 1))
    assert having("done", run())
    output.write_text("mine")
    run(code=1)
    assert tree(tmp_path / "out") == {**whole, output.name: b"mine"}
    assert having("done", run("--overwrite")) and tree(tmp_path / "out") == whole


def test_samples_in_another_file_are_not_taken_as_unchanged(gpusig, tmp_path):
    for x in X.T:
        if not (tmp_path / "in").exists():
            pair(tmp_path / "in/a", x, **{"core:dataset": "samples.bin"})
        x.astype("<f4").tofile(tmp_path / "in/samples.bin")
        gpusig("filter", "copy", "in", "--out-dir", "out", "--resume")
        assert (tmp_path / "out/a.sigmf-data").read_bytes() == x.astype("<f4").tobytes()


def test_pairs_and_tables_killed_and_resumed(gpusig, tmp_path, device):
    for i in range(40):
        pair(tmp_path / f"in/r{i}", noise(2000 + i, 1))
        table(tmp_path / f"in/r{i}.csv", rows=slice(400 + i))
    older = None
    for out, chain in (("first", "lowpass=10"), ("second", "resample=50")):
        gpusig("filter", chain, "in", "--device", device, "--out-dir", out)
        expected = tree(tmp_path / out)
        assert kill_and_resume(tmp_path, (chain, "in", "--device", device), expected, older) > 1
        older = expected


@pytest.mark.parametrize("flags", [("--type", "f32", "--out-dir", "in"), ("--out-dir", "out", "--report", "in/a.f32")])
def test_samples_in_another_file_are_never_replaced(gpusig, tmp_path, flags):
    pair(tmp_path / "in/a", X[:, 0], **{"core:dataset": "a.f32"})
    (tmp_path / "in/a.sigmf-data").rename(tmp_path / "in/a.f32")
    before = tree(tmp_path / "in")
    gpusig("filter", "gain=-6", "in/a.sigmf-meta", "--overwrite", *flags, code=2)
    assert tree(tmp_path / "in") == before


def test_format_passes_over_files_that_have_headers(gpusig, tmp_path):
    pair(tmp_path / "in/a", X[:, 0])
    X.tofile(tmp_path / "in/b.bin")
    np.save(tmp_path / "in/c.npy", X)
    result = gpusig("filter", "copy", "in", "--format", "f32", "--type", "npy", "--out-dir", "out", "--report", "-")
    assert having("done", result) == ["a.sigmf-data", "b.bin"]


def test_a_rate_that_contradicts_a_file_is_reported(gpusig, tmp_path):
    table(tmp_path / "in/a.csv")
    np.save(tmp_path / "in/b.npy", X)
    report = lines(gpusig("filter", "copy", "in", "--rate", 1000, "--out-dir", "out", "--report", "-").stdout)
    assert "its own rate is 100 Hz" in report["in/a.csv"]["warnings"][0] and not report["in/b.npy"]["warnings"]


def test_other_columns_redo_a_table(gpusig, tmp_path):
    table(tmp_path / "in/a.csv")
    words = ("filter", "gain=6", "in", "--out-dir", "out", "--resume", "--report", "-", "--columns")
    assert [having("done", gpusig(*words, name)) for name in "aab"] == [["a.csv"], [], ["a.csv"]]


def test_samples_are_found_through_metadata_with_a_bom(gpusig, tmp_path):
    pair(tmp_path / "in/a", X[:, 0], **{"core:dataset": "samples.bin"})
    meta = tmp_path / "in/a.sigmf-meta"
    meta.write_text(meta.read_text(), "utf-8-sig")
    for x in X.T:
        x.astype("<f4").tofile(tmp_path / "in/samples.bin")
        gpusig("filter", "copy", "in", "--out-dir", "out", "--resume")
        assert (tmp_path / "out/a.sigmf-data").read_bytes() == x.astype("<f4").tobytes()


def test_a_rate_that_contradicts_an_archive_is_reported(gpusig, tmp_path):
    np.savez(tmp_path / "a.npz", x=X, fs=250)
    assert "its own rate is 250 Hz" in gpusig("filter", "copy", "a.npz", "--rate", 1000, "--out-dir", "out").stderr
