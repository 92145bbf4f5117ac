#include "util/text_stream.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct gathered {
    char **text;
    size_t *size;
    bool failed;
} gathered;

static ssize_t append(void *cookie, const char *data, size_t size)
{
    gathered *g = cookie;
    char *longer = g->failed ? NULL : realloc(*g->text, *g->size + size + 1);
    g->failed = !longer;
    if (!longer)
        return 0;
    *(char *)mempcpy(longer + *g->size, data, size) = 0;
    *g->text = longer;
    *g->size += size;
    return (ssize_t)size;
}

static int finish(void *cookie)
{
    const gathered g = *(gathered *)cookie;
    free(cookie);
    if (!g.failed)
        return 0;
    free(*g.text);
    *g.text = NULL;
    *g.size = 0;
    return EOF;
}

FILE *text_stream_open(char **text, size_t *size)
{
    gathered *g = malloc(sizeof(*g));
    *text = NULL;
    *size = 0;
    if (!g)
        return NULL;
    *g = (gathered){ .text = text, .size = size };
    append(g, "", 0);
    FILE *stream = g->failed ? NULL : fopencookie(g, "w", (cookie_io_functions_t){ .write = append, .close = finish });
    if (!stream) {
        g->failed = true;
        finish(g);
    }
    return stream;
}
