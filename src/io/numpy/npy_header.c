/* The header is a Python literal: {'descr': '<f8', 'fortran_order': False, 'shape': (1000, 2), } */
#include "io/numpy/npy_header.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_HEADER 65535 /* bytes, as in version 1; only records need more */

enum { DESCR = 1, ORDER = 2, SHAPE = 4 };

static bool accept(const char **text, const char *token)
{
    *text += strspn(*text, " \t\r\n");
    const bool found = !strncmp(*text, token, strlen(token));
    *text += found ? strlen(token) : 0;
    return found;
}

static bool parse_string(const char **text, char *string, size_t size)
{
    if (!accept(text, "'") && !accept(text, "\""))
        return false;
    const char *end = strchr(*text, (*text)[-1]);
    if (!end || (size_t)(end - *text) >= size)
        return false;
    snprintf(string, size, "%.*s", (int)(end - *text), *text);
    *text = end + 1;
    return true;
}

static bool parse_shape(const char **text, npy_header *h)
{
    if (!accept(text, "("))
        return false;
    for (h->ndim = 0; !accept(text, ")"); h->ndim++) {
        char *end;
        errno = 0;
        const int64_t size = strtoll(*text, &end, 10);
        if (end == *text || errno || size < 0)
            return false;
        if (h->ndim < COUNT(h->shape))
            h->shape[h->ndim] = size;
        *text = end + (*end == 'L'); /* Python 2 writes 1000L */
        accept(text, ",");
    }
    return true;
}

/* Gives the key that was read, or 0. */
static int parse_entry(const char **text, npy_header *h)
{
    char key[16];
    if (!parse_string(text, key, sizeof(key)) || !accept(text, ":"))
        return 0;
    if (!strcmp(key, "descr"))
        return parse_string(text, h->descr, sizeof(h->descr)) ? DESCR : 0;
    if (!strcmp(key, "shape"))
        return parse_shape(text, h) ? SHAPE : 0;
    if (strcmp(key, "fortran_order") != 0)
        return 0;
    h->fortran_order = accept(text, "True");
    return h->fortran_order || accept(text, "False") ? ORDER : 0;
}

static gsig_status parse(const char *name, const char *text, npy_header *h)
{
    int seen = 0, key = accept(&text, "{");
    while (key && !accept(&text, "}")) {
        seen |= key = parse_entry(&text, h);
        accept(&text, ",");
    }
    if (!key && *text == '[')
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: it holds records; save one field as a plain array", name);
    if (!key || seen != (DESCR | ORDER | SHAPE))
        return FAIL(GSIG_ERROR_DATA, "%s: damaged NPY: the header does not give a type, an order and a shape", name);
    return GSIG_OK;
}

static gsig_status read_whole(const char *name, read_function *read, void *from, void *data, size_t size)
{
    size_t got;
    TRY(read(from, data, size, &got));
    return got < size ? FAIL(GSIG_ERROR_DATA, "%s: damaged NPY: it ends inside its header", name) : GSIG_OK;
}

gsig_status npy_read_header(const char *name, read_function *read, void *from, npy_header *header)
{
    uint8_t start[8];
    uint32_t size = 0;
    TRY(read_whole(name, read, from, start, sizeof(start)));
    if (memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) != 0)
        return FAIL(GSIG_ERROR_DATA, "%s: damaged NPY: it does not start with the NPY signature", name);
    const int version = start[6];
    if (version < 1 || version > 3)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: NPY version %d; the range is 1 to 3", name, version);
    TRY(read_whole(name, read, from, &size, version == 1 ? 2 : 4));
    if (size > MAX_HEADER)
        return FAIL(GSIG_ERROR_DATA, "%s: an NPY header of %u bytes; the limit is %d", name, size, MAX_HEADER);

    char text[MAX_HEADER + 1];
    TRY(read_whole(name, read, from, text, size));
    text[size] = 0;
    *header = (npy_header){ 0 };
    return parse(name, text, header);
}

static gsig_status read_input(void *in, void *data, size_t size, size_t *got)
{
    return input_read(in, data, size, got);
}

gsig_status npy_read_input_header(input *in, npy_header *header)
{
    return npy_read_header(in->name, read_input, in, header);
}

size_t npy_format_header(char header[NPY_HEADER_ROOM], const char *descr, bool fortran_order, int ndim,
                         const int64_t *shape)
{
    const size_t prefix = 10;
    size_t used = prefix;
    used += (size_t)snprintf(header + used, NPY_HEADER_ROOM - used, "{'descr': '%s', 'fortran_order': %s, 'shape': (",
                             descr, fortran_order ? "True" : "False");
    for (int d = 0; d < ndim; d++)
        used += (size_t)snprintf(header + used, NPY_HEADER_ROOM - used, "%s%" PRId64, d ? ", " : "", shape[d]);
    used += (size_t)snprintf(header + used, NPY_HEADER_ROOM - used, "%s), }", ndim == 1 ? "," : "");

    const size_t size = MAX(used / 64 + 1, 2) * 64;
    const char start[] = { '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, (char)(size - prefix), (char)((size - prefix) >> 8) };
    memcpy(header, start, sizeof(start));
    memset(header + used, ' ', size - used);
    header[size - 1] = '\n';
    return size;
}
