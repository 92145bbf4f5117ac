"""A source's tags and annotations, through the library."""

import ctypes as c
from itertools import count, takewhile

import binding
from media import Source


class Tag(c.Structure):
    _fields_ = (("key", c.c_char_p), ("value", c.c_char_p))


class Annotation(c.Structure):
    _fields_ = (("onset", c.c_double), ("duration", c.c_double), ("text", c.c_char_p))


def description_of(path):
    """A dict of the tags, and each annotation's onset, duration and text."""

    def items(name, kind):
        get = c.CFUNCTYPE(c.POINTER(kind), c.c_void_p, c.c_int)(c.cast(binding.function(name), c.c_void_p).value)
        return [item.contents for item in takewhile(bool, (get(source, i) for i in count()))]

    with Source(path) as source:
        tags = {tag.key.decode(): tag.value.decode() for tag in items("gsig_source_tag", Tag)}
        return tags, [(a.onset, a.duration, a.text.decode()) for a in items("gsig_source_annotation", Annotation)]
