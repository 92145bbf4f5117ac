#include "io/archive/pack.h"

#include "io/archive/libarchive.h"
#include "util/extension.h"

#include <stdlib.h>

#define USTAR_LIMIT (INT64_C(1) << 33) /* bytes in a member; GNU's header holds any size */

/* Past these levels, columns of digits take much longer and get little smaller. */
static const struct compressor {
    const char *suffix, *filter, *options;
} compressors[] = {
    { ".gz", "gzip", "compression-level=3,!timestamp" },
    { ".xz", "xz", "compression-level=1" },
    { ".zst", "zstd", "compression-level=3" },
};

struct packer {
    struct archive *archive;
    gsig_output *output;
    int64_t offset;      /* where the next bytes go */
    gsig_status failure; /* of the output, whose message stands */
    bool closing;        /* what libarchive still writes is refused */
};

/* libarchive is not told that the output failed, since 3.6 would then leak its buffer. check() reports it. */
static la_ssize_t write_output(struct archive *archive, void *user, const void *data, size_t size)
{
    (void)archive;
    packer *p = user;
    if (p->closing)
        return -1;
    if (!p->failure)
        p->failure = output_write_at(p->output, p->offset, data, size);
    p->offset += (int64_t)size;
    return (la_ssize_t)size;
}

static gsig_status check(const packer *p, bool failed)
{
    return p->failure || !failed
               ? p->failure
               : FAIL(GSIG_ERROR_UNSUPPORTED, "%s: %s", output_name(p->output), libarchive_error(p->archive));
}

static gsig_status create(gsig_output *output, int64_t offset, const char *format, packer **made)
{
    TRY(libarchive_load(output_name(output)));
    packer *p = *made = calloc(1, sizeof(*p));
    if (!p || !(p->archive = libarchive.write_new()))
        return fail_memory();
    p->output = output;
    p->offset = offset;
    return check(p, libarchive.write_set_format_by_name(p->archive, format) ||
                        libarchive.write_set_bytes_per_block(p->archive, 0));
}

static gsig_status begin_member(packer *p, const char *name, int64_t size)
{
    struct archive_entry *entry = libarchive.entry_new();
    if (!entry)
        return fail_memory();
    libarchive.entry_set_pathname(entry, name);
    libarchive.entry_set_mode(entry, AE_IFREG | 0644);
    libarchive.entry_set_size(entry, size);
    const bool failed =
        libarchive.write_open(p->archive, p, NULL, write_output, NULL) || libarchive.write_header(p->archive, entry);
    libarchive.entry_free(entry);
    return check(p, failed);
}

gsig_status pack_open(gsig_output *output, const char *extension, packer **p)
{
    *p = NULL;
    const char *suffix = compression_dot(compression_dot(extension) ? extension : output_name(output));
    for (const struct compressor *c = compressors; suffix && c < compressors + COUNT(compressors); c++) {
        if (strcasecmp(suffix, c->suffix) != 0)
            continue;
        TRY(create(output, output_size(output), "raw", p));
        TRY(check(*p, libarchive.write_add_filter_by_name((*p)->archive, c->filter) ||
                          libarchive.write_set_options((*p)->archive, c->options)));
        return begin_member(*p, "data", 0);
    }
    return GSIG_OK;
}

gsig_status pack_write(packer *p, const void *data, size_t size)
{
    return check(p, size && libarchive.write_data(p->archive, data, size) < 0);
}

gsig_status pack_finish(packer *p)
{
    return check(p, libarchive.write_close(p->archive));
}

void pack_close(packer *p)
{
    if (p && p->archive) {
        p->closing = true;
        libarchive.write_free(p->archive);
    }
    free(p);
}

gsig_status pack_tar_header(gsig_output *output, int64_t offset, const char *name, int64_t size)
{
    packer *p = NULL;
    gsig_status status = create(output, offset, size < USTAR_LIMIT ? "ustar" : "gnutar", &p);
    status = status ? status : begin_member(p, name, size);
    pack_close(p);
    return status;
}
