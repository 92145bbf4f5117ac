#include "io/archive/compressed.h"

#include "io/archive/gzip.h"
#include "io/archive/unpack.h"

#define GZIP (-1) /* beside the values of unpack_kind */

static const compression compressions[] = {
    { "gzip", "\x1F\x8B\x08", 3, GZIP },
    { "xz", "\3757zXZ", 6, UNPACK_XZ },
    { "zstd", "\x28\xB5\x2F\xFD", 4, UNPACK_ZSTD },
    { "zstd", "\x50\x2A\x4D\x18", 4, UNPACK_ZSTD }, /* pzstd starts with a frame that is skipped */
};

typedef struct contents {
    read_function *read;
    void *from; /* one of these: */
    unpacker *unpacker;
    gzip_reader gzip;
} contents;

const compression *compression_of(const uint8_t head[COMPRESSION_HEAD])
{
    for (const compression *c = compressions; c < compressions + COUNT(compressions); c++)
        if (!memcmp(head, c->signature, c->size))
            return c;
    return NULL;
}

static gsig_status open_contents(contents *s, const input *in, const compression *c)
{
    if (c->kind == GZIP) {
        s->read = gzip_read;
        s->from = &s->gzip;
        return gzip_open(&s->gzip, in);
    }
    TRY(unpack_open(in, (unpack_kind)c->kind, &s->unpacker));
    s->read = unpack_read;
    s->from = s->unpacker;
    unpack_member member;
    TRY(unpack_next(s->unpacker, &member));
    return member.name ? GSIG_OK : FAIL(GSIG_ERROR_DATA, "%s: the %s file holds nothing", in->name, c->name);
}

static gsig_status close_contents(contents *s, gsig_status status)
{
    gzip_close(&s->gzip);
    unpack_close(s->unpacker);
    return status;
}

gsig_status compressed_peek(const input *in, const compression *c, void *data, size_t size, size_t *got)
{
    contents s = { 0 };
    const gsig_status status = open_contents(&s, in, c);
    return close_contents(&s, status ? status : s.read(s.from, data, size, got));
}

gsig_status compressed_unpack(input *in, const compression *c, bool *truncated)
{
    contents s = { 0 };
    gsig_status status = open_contents(&s, in, c);
    status = status ? status : input_replace_by(in, s.read, s.from);
    *truncated = s.gzip.truncated;
    return close_contents(&s, status);
}
