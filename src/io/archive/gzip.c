#include "io/archive/gzip.h"

#define GZIP_WINDOW (MAX_WBITS + 16) /* zlib's way to ask for a gzip header */

gsig_status gzip_open(gzip_reader *g, const input *in)
{
    *g = (gzip_reader){ .truncated = true, .in = in };
    return inflateInit2(&g->stream, GZIP_WINDOW) == Z_OK ? GSIG_OK : fail_memory();
}

void gzip_close(gzip_reader *g)
{
    inflateEnd(&g->stream);
}

/* A file may hold several streams, and zeros after the last. */
gsig_status gzip_read(void *user, void *data, size_t size, size_t *got)
{
    gzip_reader *g = user;
    z_stream *z = &g->stream;
    z->next_out = data;
    z->avail_out = (uInt)size;
    for (*got = 0; *got < size; *got = size - z->avail_out) {
        if (!z->avail_in) {
            size_t n;
            TRY(input_read_at(g->in, g->offset, g->buffer, sizeof(g->buffer), &n));
            g->offset += (int64_t)n;
            z->next_in = g->buffer;
            z->avail_in = (uInt)n;
        }
        if (!g->truncated && (!z->avail_in || !*z->next_in))
            break;
        const int result = inflate(z, Z_NO_FLUSH);
        if (result == Z_BUF_ERROR)
            break;
        if (result == Z_MEM_ERROR)
            return fail_memory();
        if (result != Z_OK && result != Z_STREAM_END)
            return FAIL(GSIG_ERROR_DATA, "%s: damaged gzip data: %s", g->in->name, z->msg ? z->msg : zError(result));
        g->truncated = result != Z_STREAM_END;
        if (!g->truncated)
            inflateReset(z);
    }
    return GSIG_OK;
}
