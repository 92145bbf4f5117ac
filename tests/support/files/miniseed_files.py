"""miniSEED records, made and read from the SEED manual."""

import struct
from datetime import datetime, timedelta

import numpy as np

START = datetime(2020, 2, 29, 23, 59, 50)
FIXED = "6scc5s2s3s2sHHBBBxHHhhBBBBiHH"
TYPES = {0: "u1", 1: "i2", 3: "i4", 4: "f4", 5: "f8"}


def record(channel, seconds, count, payload, rate=(20, 1), encoding=3, order=">", correction=0):
    time = START + timedelta(seconds=seconds)
    ticks, micros = divmod(time.microsecond, 100)
    codes = (b"000001", b"D", b" ", b"STA  ", b"00", channel.encode(), b"NW")
    when = (time.year, time.timetuple().tm_yday, time.hour, time.minute, time.second, ticks)
    header = struct.pack(order + FIXED, *codes, *when, count, *rate, 0, 0, 0, 2, correction, 64, 48)
    header += struct.pack(order + "HHBBBxHHBbxx", 1000, 56, encoding, order == ">", 9, 1001, 0, 0, micros)
    return (header + payload).ljust(512, b"\0")


def records(channel, x, seconds=0, hz=20, encoding=3, order=">", **fields):
    def one(i):
        payload = x[i : i + 50].astype(order + TYPES[encoding]).tobytes()
        return record(channel, seconds + i / hz, len(x[i : i + 50]), payload, (hz, 1), encoding, order, **fields)

    return [one(i) for i in range(0, len(x), 50)]


def steim1(channel, seconds, x, last):
    """One frame, of 13 differences in 32 bits each."""
    kinds = sum(3 << 2 * i for i in range(13))
    return record(channel, seconds, 13, struct.pack(">I15i", kinds, x[0], last, 0, *np.diff(x)), encoding=10)


def parse(path):
    """Unbroken traces, as (name, seconds from START, rate, values)."""
    raw, at, traces = path.read_bytes(), 0, []
    while at < len(raw):
        fields = struct.unpack_from(">" + FIXED, raw, at)
        name = ".".join(fields[i].decode().strip() for i in (6, 3, 4, 5))
        year, day, hour, minute, second, ticks, count, factor, multiplier = fields[7:16]
        time = datetime(year, 1, 1, hour, minute, second) + timedelta(day - 1, microseconds=100 * ticks)
        rate = max(factor, 1) * max(multiplier, 1) / (max(-factor, 1) * max(-multiplier, 1))
        blockettes, offset = {}, fields[-1]
        while offset:
            kind, following = struct.unpack_from(">HH", raw, at + offset)
            blockettes[kind], offset = raw[at + offset + 4 : at + offset + 8], following
        if 100 in blockettes:
            (rate,) = struct.unpack(">f", blockettes[100])
        seconds = (time - START).total_seconds() + 1e-6 * struct.unpack("xbxx", blockettes.get(1001, bytes(4)))[0]
        values = np.frombuffer(raw, ">" + TYPES[blockettes[1000][0]], count, at + fields[-2])
        if traces and traces[-1][0] == name and abs((seconds - traces[-1][1]) * rate - len(traces[-1][3])) < 0.1:
            traces[-1][3] = np.r_[traces[-1][3], values]
        else:
            traces.append([name, round(seconds, 6), rate, values])
        at += 2 ** blockettes[1000][2]
    return traces
