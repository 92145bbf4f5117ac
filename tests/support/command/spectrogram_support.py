"""Signals to draw, and ways to read a picture back."""

import base64
import io
import itertools
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageFont
from scipy.io import wavfile

LEVELS = 224  # the palette's first colours, from the lowest level to the highest; the next one is for NaN
SVG = "{http://www.w3.org/2000/svg}"


def tone(hz, seconds, rate, amplitude=0.5):
    return amplitude * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


def noise(*shape, amplitude=0.1):
    return amplitude * np.random.default_rng(1).standard_normal(shape)


def wav_bytes(samples, rate=8000):
    """A WAV of float32, or of int16 if the samples are."""
    buffer = io.BytesIO()
    wavfile.write(buffer, rate, samples if samples.dtype == np.int16 else samples.astype(np.float32))
    return buffer.getvalue()


def write_table(path, names, values, rate):
    rows = np.column_stack([np.arange(len(values)) / rate, values])
    np.savetxt(path, rows, "%.9g", ",", header=",".join(["Time (s)", *names]), comments="", encoding="utf-8")


def open_png(data):
    picture = Image.open(io.BytesIO(data))
    picture.load()
    assert picture.format == "PNG"
    return picture


def to_decibels(picture, top=0, span=120):
    """The level at the middle of each pixel's colour, with the lowest frequency in row 0."""
    return top - span + (np.asarray(picture, dtype=float)[::-1] + 0.5) * span / LEVELS


@dataclass
class Text:
    text: str
    x: int
    y: int
    size: int
    anchor: str
    upward: bool


@dataclass
class Panel:
    x: int
    y: int
    picture: Image.Image


class Drawing:
    """The texts and panels of an SVG."""

    def __init__(self, data):
        root = ElementTree.fromstring(data)
        self.width, self.height = int(root.attrib["width"]), int(root.attrib["height"])
        self.texts = [self._text(element) for element in root.iter(SVG + "text")]
        self.panels = [self._panel(element) for element in root.iter(SVG + "image")]
        self.words = [t.text for t in self.texts]

    @staticmethod
    def _text(element):
        a = element.attrib
        return Text(element.text, int(a["x"]), int(a["y"]), int(a["font-size"]), a["text-anchor"], "transform" in a)

    @staticmethod
    def _panel(element):
        encoded = element.attrib["{http://www.w3.org/1999/xlink}href"].removeprefix("data:image/png;base64,")
        picture = open_png(base64.b64decode(encoded, validate=True))
        return Panel(int(element.attrib["x"]), int(element.attrib["y"]), picture)

    def _numbers(self, anchor):
        return [t for t in self.texts if t.anchor == anchor and re.fullmatch(r"−?[\d.:]+[kMm]?", t.text)]

    def time_ticks(self):
        """Each label, from the left, with its column."""
        return {t.text: t.x - self.panels[0].x for t in sorted(self._numbers("middle"), key=lambda t: t.x)}

    def frequency_ticks(self):
        """Each label of a single panel, from the bottom, with the row at the middle of its digits."""
        (panel,) = self.panels
        bottom = panel.y + panel.picture.height
        return {t.text: bottom - t.y + 4 for t in sorted(self._numbers("end"), key=lambda t: -t.y)}

    def level_ticks(self):
        return [t.text for t in sorted(self._numbers("start"), key=lambda t: -t.y)]


def text_box(text):
    try:
        font = ImageFont.truetype("DejaVuSans.ttf", text.size)
    except (OSError, ImportError):
        pytest.skip("no DejaVu Sans")
    left, top, right, bottom = font.getbbox(text.text, anchor={"start": "ls", "middle": "ms", "end": "rs"}[text.anchor])
    if text.upward:
        left, top, right, bottom = top, -right, bottom, -left
    return text.x + left, text.y + top, text.x + right, text.y + bottom


def assert_text_is_apart(drawing):
    """No text or panel touches another, or the edge of the page."""
    boxes = [(text_box(t), t.text) for t in drawing.texts]
    boxes += [((p.x, p.y, p.x + p.picture.width, p.y + p.picture.height), "a panel") for p in drawing.panels]
    for (left, top, right, bottom), name in boxes:
        assert 0 <= left < right <= drawing.width, name
        assert 0 <= top < bottom <= drawing.height, name
    for (a, one), (b, other) in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (one, other)
