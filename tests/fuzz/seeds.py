"""Usage: seeds.py FOLDER. Writes each target's first inputs to FOLDER/TARGET/, and its words to FOLDER/TARGET.dict."""

import gzip
import io
import re
import struct
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
SAMPLES = bytes(range(96))
SCALES = "e-323", "e-308", "e-300", "e17", "e300", "e306"
STATEMENTS = ("Sample rate", "GHz"), ("Sample interval", "ps"), ("Sample interval", "d")


def chain():
    texts = [
        "bandpass=0.5:40:order=4,notch=50,resample=250",
        "lowpass=1k:design=fir:taps=31, highpass = 20:4:ellip:1:60 ,gain=-3,copy",
        "bandstop=100:200:design=cheby2,savgol=11:3,medfilt=5,wiener=3",
        "shift=-1k,channelize=4,am_demod",
        "fm_demod=2k,deemphasis",
        "spectrogram=256:window='kaiser(8.6)'",
        "stft",
        "welch",
        "melspectrogram",
        "mfcc",
        "sonogram",
        "blur=1.5,sharpen,sobel,median,equalize,denoise,bilateral=2:20",
        "crop=32x24,scale=16x12,format=rgb",
        "convolve='1 2 1;2 4 2;1 2 1':normalize=true",
        "convolve=c\x001 2 1\n2 4 2\n1 2 1\n",
        "fir=c\0# taps\n0.25, 0.5, 0.25\n",
        "sos='c',notch=60\x001 2 1 1 -0.5 0.25\n",
    ]
    seeds = [text.encode() for text in texts]
    return [*seeds, *(seed + b"\0." for seed in seeds[3:5]), b"fir=c\0" + npy_file("<f8", (12,))]


def table():
    def rows(head, row, count=24, options=b"\0\0", columns="", code="utf-8"):
        body = "".join(row.format(i=i, x=i * i % 7, gap=i + 5 * (i > 12)) for i in range(count))
        return options + columns.encode() + b"\0" + (head + body).encode(code)

    return [
        rows("", "{x}\n"),
        rows("time (s),x [mV],label\n", '0.{i:02},{x}.5,"a, b"\n', columns="x,2-2"),
        rows("# Sample rate: 1 kHz\r\nindex;a;b\r\n-;V;V\r\n", "{i};{x},5;1e-{x}\r\n"),
        rows("\ufefft_ms\ta\n", "{i}0\t{x}\n", code="utf-16-le"),
        rows("timestamp,a\n", "2020-01-31T12:00:{i:02}.250+01:00,{x}\n"),
        rows("Date,Time,°C\n", "31/01/2020,1:{i:02}:00 PM,{x}\n", code="latin-1"),
        rows("when,a\n", "Fri 31 Jan 2020 23:{i:02}:59,{x}\n"),
        rows("elapsed,a\n", "0 days 00:00:{i:02}.5,NaN\n"),
        rows("sec,nanosec,a\n", "7,{i}000,{x}\n"),
        rows("year,month,day,hour,a\n", "2020,1,31,{i},{x}\n"),
        rows("date,a\n", "20200131{i:02},{x}\n"),
        rows("date,a\n", "45000.{i:02},{x}\n"),
        rows("t,level\n", "{i}.0,1\n{i}.1,0\n", options=b"\0\x10"),
        rows("t,a\n", "{i}.0,{x}\n,1\n"),
        rows("1600000000.0\n4.0\n", "{x}.25\n"),
        rows("a.acq\n1 msec/sample\n1 channels\nECG\nmV\nCH1\t\n24\t\n", "{x}.5\t\n"),
        rows("TIMESERIES A, 72 samples, 40 sps, 2008-01-15T00:00:00, SLIST, INTEGER,\n", "{x}\t1\t{x}\n"),
        rows("Start Time 11:27:00\nStart Date 6/14/2018\nEpoch Period 00:00:15\n", "{x},1\n"),
        rows("LabVIEW Measurement\t\n", "Samples\t1\nTime\t09:00:{i:02}\nDelta_X\t1\nX_Value\ta\n\t{x}\n"),
        b"\0\0\0" + gzip.compress(rows("t,a\n", "0.{i:02},{x}\n")[3:], mtime=0),
        rows("epoch a\n", "15804720{i:02}000000000  {x}\n"),
        rows("X,CH1,Start,Increment,\nSequence,Volt,-1e-3,1e-6\n", "{i},{x},\n"),
        *(rows("time (s),a\n", "{gap}" + scale + ",1\n", options=b"\0\x10") for scale in SCALES),
        *(rows("time (s),a\n", "{i}" + scale + ",1\n", count) for scale in SCALES for count in (2, 24)),
        *(rows(f"# {key}: 1{scale} {unit}\na\n", "{x}\n") for scale in SCALES for key, unit in STATEMENTS),
        *(rows("t,a\n", "{gap},{x}\n", options=bytes([0, uneven << 4])) for uneven in range(3)),
    ]


def npy_file(descr, shape, fortran=False, version=1):
    text = f"{ {'descr': descr, 'fortran_order': fortran, 'shape': shape} }\n".encode()
    return b"\x93NUMPY" + bytes([version, 0]) + len(text).to_bytes(2 if version == 1 else 4, "little") + text + SAMPLES


def npy():
    return [
        npy_file("<f4", (12, 2)),
        npy_file(">i2", (8, 6), fortran=True),
        npy_file("<c16", (6,), version=2),
        npy_file("<f2", (2, 3, 4), fortran=True, version=3),
        npy_file("|u1", ()),
        npy_file("|b1", (0, 3)),
        npy_file("<i8", (3, 4)),
    ]


def sigmf():
    meta = (
        '{"global":{"core:datatype":"%s","core:sample_rate":1e6,"core:num_channels":2,"core:offset":0,%s},'
        '"captures":[{"core:sample_start":0,"core:frequency":1e8,"core:datetime":"2020-01-31T12:00:00.5Z"},'
        '{"core:sample_start":2,"core:header_bytes":4,"core:global_index":9}],'
        '"annotations":[{"core:sample_start":1,"core:sample_count":2}]}'
    )
    metas = [
        (meta % ("ci16_le", '"core:trailing_bytes":4')).encode(),
        (meta % ("rf32_be", '"core:dataset":"in.sigmf-data"')).encode(),
    ]

    def archive(folder, dialect):
        file = io.BytesIO()
        with tarfile.open(fileobj=file, mode="w", format=dialect) as tar:
            for half, data in ("meta", metas[0]), ("data", SAMPLES):
                member = tarfile.TarInfo(f"{folder}/in.sigmf-{half}")
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
        return file.getvalue().rstrip(b"\0")

    dialects = tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT
    return [*(text + b"\0" + SAMPLES for text in metas), *(archive("a" * 101, dialect) for dialect in dialects)]


def wav():
    def chunk(name, data, size=None):
        return name + struct.pack("<I", len(data) if size is None else size) + data

    def fmt(tag, channels, bits, more=b""):
        frame = channels * bits // 8
        return chunk(b"fmt ", struct.pack("<HHIIHH", tag, channels, 8000, 8000 * frame, frame, bits) + more)

    extension = struct.pack("<HHI", 22, 20, 3) + bytes.fromhex("0100000000001000800000aa00389b71")
    sizes = chunk(b"ds64", struct.pack("<QQQI", 168, len(SAMPLES), 24, 0))
    data, endless = chunk(b"data", SAMPLES), chunk(b"data", SAMPLES, 0xFFFFFFFF)
    return [
        chunk(b"RIFF", b"WAVE" + fmt(1, 2, 16) + data + chunk(b"LIST", b"INFO")),
        chunk(b"RIFF", b"WAVE" + chunk(b"JUNK", b"ab") + fmt(3, 1, 64) + data),
        chunk(b"RIFF", b"WAVE" + fmt(0xFFFE, 2, 24, extension) + data),
        chunk(b"RIFF", b"WAVE" + fmt(1, 1, 8) + endless, 0),
        chunk(b"RF64", b"WAVE" + sizes + fmt(1, 2, 16) + endless, 0xFFFFFFFF),
    ]


def metadata():
    def chunks(size, pieces):
        return b"".join(name + struct.pack(size, len(data)) + data for name, data in pieces)

    def frame(name, data):
        return name + struct.pack(">IH", len(data), 0) + data

    def counted(text):
        return struct.pack("<I", len(text)) + text

    frames = frame(b"TXXX", b"\0loopstart\x0012") + frame(b"APIC", b"\0image/png\0\3a\0b") + frame(b"TCON", b"\0(3)")
    frames += frame(b"CHAP", b"c\0" + struct.pack(">4I", 1, 2, 0, 0) + frame(b"TIT2", b"\1\xff\xfea\0"))
    comments = [b"TITLE=a", b"CHAPTER001=00:00:01.5", b"CHAPTER001NAME=b", b"METADATA_BLOCK_PICTURE=AAAAAw=="]
    block = counted(b"") + struct.pack("<I", len(comments)) + b"".join(map(counted, comments))
    ixml = b"<SPEED><FILE_SAMPLE_RATE>8000</FILE_SAMPLE_RATE></SPEED>"
    ixml += b"<TRACK_LIST><TRACK><NAME>&#65;</NAME></TRACK></TRACK_LIST>"
    riff = [
        (b"fmt ", struct.pack("<HHIIHH", 1, 2, 8000, 32000, 4, 16)),
        (b"bext", bytes(320) + b"2024-05-2810:00:00" + bytes(264) + b"A=PCM\n"),
        (b"iXML", ixml.ljust(120)),
        (b"guan", b"Timestamp: 2024-05-28T10:00:00+01\nSamplerate: 8000"),
        (b"cue ", struct.pack("<7I", 1, 1, 5, 0, 0, 0, 5)),
        (b"LIST", b"adtl" + chunks("<I", [(b"labl", b"\1\0\0\0a\0"), (b"ltxt", b"\1\0\0\0\2" + bytes(15))])),
        (b"LIST", b"INFO" + chunks("<I", [(b"ICMT", b"a\0")])),
        (b"smpl", struct.pack("<15I", *[1] * 15)),
        (b"auxi", bytes(36)),
        (b"data", SAMPLES),
    ]
    layout, marker = struct.pack(">3I", 124 << 16, 0, 0), struct.pack(">4sdI12x", b"rbeg", 5, 1)
    aiff = [
        (b"CHAN", layout),
        (b"MARK", struct.pack(">HHI2s", 1, 1, 5, b"\1a")),
        (b"INST", bytes(9) + b"\1\0\1" + bytes(8)),
    ]
    caf = [
        (b"chan", layout),
        (b"info", b"\0\0\0\1year\x002024\0"),
        (b"strg", struct.pack(">IIq2s", 1, 1, 0, b"a")),
        (b"mark", struct.pack(">2I", 0, 1) + marker),
        (b"regn", struct.pack(">5I", 0, 1, 1, 3, 2) + 2 * marker),
    ]
    return [
        b"ID3\3\0\0\0\0\0" + bytes([len(frames)]) + frames,
        b"fLaC\x84\0\0" + bytes([len(block)]) + block,
        b"RIFF\0\0\0\0WAVE" + chunks("<I", riff),
        b"FORM\0\0\0\0AIFF" + chunks(">I", aiff),
        b"caff\0\1\0\0" + chunks(">q", caf),
    ]


def y4m():
    layouts = {"420jpeg": 12, "422": 16, "444p10": 48, "mono": 8, "420p10 XCOLORRANGE=FULL": 24}
    return [
        f"W4 H2 F30000:1001 Ip A1:1 C{name}\n".encode() + 3 * (b"FRAME\n" + SAMPLES[:size])
        for name, size in layouts.items()
    ]


def edf():
    def file(version, kind, onsets):
        width = 2 if version == "0" else 3
        signals = [("ECG", "", "uV", -1, 1, -32768, 32767, "", 4, ""), ("Resp", "", "", 0, 9, 0, 255, "", 2, "")]
        signals += [(f"{kind[:3]} Annotations", "", "", -1, 1, -32768, 32767, "", 12, "")] * ("+" in kind)
        opening = (version, "X", "Startdate 31-JAN-2020", "31.01.20", "12.00.00", 256 + 256 * len(signals), kind)
        fields = list(zip((*opening, len(onsets), 0.5, len(signals)), (8, 80, 80, 8, 8, 8, 44, 8, 8, 4)))
        fields += [(s[i], size) for i, size in enumerate((16, 80, 8, 8, 8, 8, 8, 80, 8, 32)) for s in signals]
        notes = [f"+{t}\x14\x14\0+1\x152\x14a\x14".encode().ljust(12 * width, b"\0") * ("+" in kind) for t in onsets]
        header = "".join(str(value).ljust(size) for value, size in fields).encode("latin-1")
        return header + b"".join(SAMPLES[: 6 * width] + note for note in notes)

    return [
        file("0", "", [0, 0.5]),
        file("0", "EDF+C", [0.25, 0.75, 1.25]),
        file("0", "EDF+D", [0, 0.5, 7]),
        file("\xffBIOSEMI", "BDF+D", [0, 0.5, 1]),
    ]


def mseed():
    def record(channel, second, encoding, count, data, order=">"):
        fixed = struct.pack(order + "HHBBBxHHhhBBBBiHH", 2020, 31, 12, 0, second, 0, count, 4, 1, 0, 0, 0, 2, 0, 64, 48)
        blockettes = struct.pack(order + "HHBBBxHHBbxx", 1000, 56, encoding, order == ">", 7, 1001, 0, 100, 0)
        return b"000001D STA  00" + channel + b"XX" + fixed + blockettes + data[:64].ljust(64, b"\0")

    steim = struct.pack(">Iii4b", 1 << 24, 5, 8, 0, 1, 1, 1)
    return [
        b"".join(record(channel, second, 3, 16, SAMPLES) for second in (0, 4, 9) for channel in (b"BHZ", b"BHN")),
        record(b"BHZ", 0, 5, 8, SAMPLES, "<") + record(b"BHZ", 1, 1, 32, SAMPLES, "<"),
        record(b"BHZ", 0, 10, 4, steim) + record(b"BHZ", 1, 11, 4, steim),
    ]


def words(*patterns):
    """The names that the sources spell out, which a fuzzer is slow to find in a table or behind another library."""
    found = {"1e308", "1e-308", "2147483647", "9223372036854775807", "99999999", "nan", "inf"}
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        for text in re.findall(r'["`]([\w:|+/.-]{2,})["`]', path.read_text("utf-8"), re.ASCII):
            found.update(word for word in text.split("|") if 0 < len(word) < 24 and not word.endswith(".h"))
    return "".join(f'"{word}"\n' for word in sorted(found))


TARGETS = {
    chain: ["docs/operators.md", "src/signal/window/window.c"],
    table: ["src/io/table/**/*.c"],
    npy: ["src/io/numpy/npy_header.c"],
    sigmf: ["src/io/sigmf/*read.c"],
    wav: ["src/io/audio/wav_read.c"],
    metadata: ["src/io/audio/**/*.c"],
    y4m: [],
    mseed: [],
    edf: ["src/io/edf/header.c"],
}

if __name__ == "__main__":
    for target, sources in TARGETS.items():
        folder = Path(sys.argv[1], target.__name__)
        folder.mkdir(parents=True)
        for number, seed in enumerate(target()):
            (folder / str(number)).write_bytes(seed)
        folder.with_suffix(".dict").write_text(words(*sources))
