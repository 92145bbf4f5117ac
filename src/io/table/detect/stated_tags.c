/* The tags that a table's header states, as in "# patient: X" or LabVIEW's "Operator<tab>Ada". */
#include "io/table/table.h"

#include <ctype.h>

/* Other keys may be about the table itself, such as its rate, and would be false of another file. */
#define TAG_KEYS                                                                                                       \
    "title|artist|album|album_artist|author|comment|composer|copyright|date|description|genre|track|patient|"          \
    "recording|"                                                                                                       \
    "subject|operator|project"

static gsig_status take_line(const table *t, span line)
{
    const span comment = comment_of(line), text = span_trim(comment.begin ? comment : line);
    const char *end = memchr(text.begin, comment.begin || !t->labview ? ':' : t->delimiter, span_size(text));
    const span key = span_trim((span){ text.begin, end ? end : text.begin });
    if (!end || !span_is(key, TAG_KEYS) || (t->labview && span_is(key, "date")))
        return GSIG_OK;

    span value = span_trim((span){ end + 1, text.end });
    while (span_size(value) && value.end[-1] == t->delimiter)
        value.end--;
    char name[16] = "", *copy = strndup(value.begin, span_size(value));
    for (size_t i = 0; i < span_size(key); i++)
        name[i] = (char)tolower((unsigned char)key.begin[i]);
    const gsig_status status = copy ? reader_tag(t->reader, name, copy) : fail_memory();
    free(copy);
    return status;
}

gsig_status table_find_stated_tags(const table *t, const sample *s)
{
    for (int i = 0; i < s->body; i++)
        if (i != s->names)
            TRY(take_line(t, s->lines[i]));
    return GSIG_OK;
}
