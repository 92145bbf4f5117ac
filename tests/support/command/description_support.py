"""A source's tags and annotations, through the library."""

from itertools import count, takewhile

import binding
from media import Source


def description_of(path):
    """A dict of the tags, and each annotation's onset, duration and text."""

    def items(name):
        return [item.contents for item in takewhile(bool, (binding.call(name, source, i) for i in count()))]

    with Source(path) as source:
        tags = {tag.key.decode(): tag.value.decode() for tag in items("source_tag")}
        return tags, [(a.onset, a.duration, a.text.decode()) for a in items("source_annotation")]
