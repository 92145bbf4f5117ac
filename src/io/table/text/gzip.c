#include "io/table/text/gzip.h"

#include "core/file.h"

#include <fnmatch.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16) /* zlib's way to ask for a gzip header */
#define CHUNK       (1 << 15)
#define LEVEL       3 /* at higher levels, columns of digits take much longer and get little smaller */

struct gzip_packer {
    z_stream stream;
};

gsig_status gzip_peek(const uint8_t *stream, size_t size, uint8_t *unpacked, size_t room, size_t *got)
{
    *got = 0;
    if (size < 2 || stream[0] != 0x1F || stream[1] != 0x8B)
        return GSIG_OK;
    z_stream z = { .next_in = stream, .avail_in = (uInt)size, .avail_out = (uInt)room };
    z.next_out = unpacked;
    const bool starved = inflateInit2(&z, GZIP_WINDOW) != Z_OK || inflate(&z, Z_NO_FLUSH) == Z_MEM_ERROR;
    *got = room - z.avail_out;
    inflateEnd(&z);
    return starved ? fail_memory() : GSIG_OK;
}

typedef struct unpacker {
    z_stream stream;
    uint8_t from[CHUNK], to[2 * CHUNK];
} unpacker;

/* A file may hold several streams, and zeros after the last. */
static gsig_status inflate_all(const input *in, unpacker *u, int spool, int64_t *size, bool *truncated)
{
    z_stream *z = &u->stream;
    for (int64_t offset = 0;;) {
        if (!z->avail_in) {
            size_t got;
            TRY(input_read_at(in, offset, u->from, sizeof(u->from), &got));
            offset += (int64_t)got;
            z->next_in = u->from;
            z->avail_in = (uInt)got;
        }
        if (!*truncated && (!z->avail_in || !*z->next_in))
            return GSIG_OK;
        z->next_out = u->to;
        z->avail_out = sizeof(u->to);
        const int result = inflate(z, Z_NO_FLUSH);
        if (result == Z_BUF_ERROR)
            return GSIG_OK;
        if (result == Z_MEM_ERROR)
            return fail_memory();
        if (result != Z_OK && result != Z_STREAM_END)
            return FAIL(GSIG_ERROR_DATA, "%s: damaged gzip data: %s", in->name, z->msg ? z->msg : zError(result));
        if (!file_write(spool, *size, u->to, sizeof(u->to) - z->avail_out))
            return fail_spool(in->name);
        *size += (int64_t)(sizeof(u->to) - z->avail_out);
        *truncated = result != Z_STREAM_END;
        if (!*truncated)
            inflateReset(z);
    }
}

gsig_status gzip_unpack(input *in, bool *truncated)
{
    unpacker u = { 0 };
    if (inflateInit2(&u.stream, GZIP_WINDOW) != Z_OK)
        return fail_memory();
    int spool;
    int64_t size = 0;
    *truncated = true;
    gsig_status status = file_open_spool(in->name, &spool);
    if (!status) {
        status = inflate_all(in, &u, spool, &size, truncated);
        input_replace(in, spool, size);
    }
    inflateEnd(&u.stream);
    return status;
}

static bool matches(const char *path, const char *pattern)
{
    return !fnmatch(pattern, path, FNM_CASEFOLD);
}

bool is_gzip_name(const char *path)
{
    return matches(path, "*.gz");
}

char separator_by_name(const char *path)
{
    if (matches(path, "*.csv") || matches(path, "*.csv.gz"))
        return ',';
    return matches(path, "*.tsv") || matches(path, "*.tsv.gz") ? '\t' : 0;
}

gsig_status gzip_start(gzip_packer **packer)
{
    *packer = calloc(1, sizeof(**packer));
    return *packer && deflateInit2(&(*packer)->stream, LEVEL, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) == Z_OK
               ? GSIG_OK
               : fail_memory();
}

void gzip_free(gzip_packer *packer)
{
    if (packer)
        deflateEnd(&packer->stream);
    free(packer);
}

gsig_status gzip_write(gzip_packer *packer, gsig_output *output, const void *data, size_t size, bool last)
{
    uint8_t to[CHUNK];
    z_stream *z = &packer->stream;
    z->next_in = data;
    z->avail_in = (uInt)size;
    do {
        z->next_out = to;
        z->avail_out = sizeof(to);
        deflate(z, last ? Z_FINISH : Z_NO_FLUSH);
        TRY(gsig_output_write(output, to, sizeof(to) - z->avail_out));
    } while (!z->avail_out);
    return GSIG_OK;
}
