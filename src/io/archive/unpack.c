#include "io/archive/unpack.h"

#include "io/archive/libarchive.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const kinds[] = { "zip archive", "tar archive", "xz file", "zstd file" };

struct unpacker {
    const input *in;
    unpack_kind kind;
    int64_t position;    /* of libarchive in the input */
    gsig_status failure; /* of the input, whose message stands */
    struct archive *archive;
    locale_t utf8; /* libarchive gives names in the thread's locale, and "C" has only ASCII */
    unpack_member member;
    uint8_t buffer[1 << 16];
};

static la_ssize_t read_input(struct archive *archive, void *user, const void **data)
{
    (void)archive;
    unpacker *u = user;
    size_t got = 0;
    if (!u->failure)
        u->failure = input_read_at(u->in, u->position, u->buffer, sizeof(u->buffer), &got);
    u->position += (int64_t)got;
    *data = u->buffer;
    return u->failure ? ARCHIVE_FATAL : (la_ssize_t)got;
}

static la_int64_t seek_input(struct archive *archive, void *user, la_int64_t offset, int whence)
{
    (void)archive;
    unpacker *u = user;
    const int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? u->position : u->in->size;
    if (offset < -base || offset > u->in->size - base)
        return ARCHIVE_FATAL;
    return u->position = base + offset;
}

static la_int64_t skip_input(struct archive *archive, void *user, la_int64_t size)
{
    (void)archive;
    unpacker *u = user;
    size = MIN(size, u->in->size - u->position);
    u->position += size;
    return size;
}

static gsig_status fail_archive(const unpacker *u)
{
    return u->failure ? u->failure
                      : FAIL(GSIG_ERROR_DATA, "%s: a damaged or truncated %s (%s)", u->in->name, kinds[u->kind],
                             libarchive_error(u->archive));
}

/* Anything but ARCHIVE_OK for a compression means that libarchive lacks it, and would run a program. */
static int support(struct archive *archive, unpack_kind kind)
{
    if (kind == UNPACK_ZIP)
        return libarchive.read_support_format_zip_seekable(archive);
    if (kind == UNPACK_TAR)
        return libarchive.read_support_format_tar(archive);
    return (kind == UNPACK_XZ ? libarchive.read_support_filter_xz : libarchive.read_support_filter_zstd)(archive) ||
           libarchive.read_support_format_raw(archive) || libarchive.read_support_format_empty(archive);
}

gsig_status unpack_open(const input *in, unpack_kind kind, unpacker **opened)
{
    *opened = NULL;
    TRY(libarchive_load(in->name));
    unpacker *u = *opened = calloc(1, sizeof(*u));
    if (!u || !(u->archive = libarchive.read_new()))
        return fail_memory();
    u->in = in;
    u->kind = kind;
    u->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (support(u->archive, kind))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: this system's libarchive reads no %s", in->name, kinds[kind]);
    libarchive.read_set_seek_callback(u->archive, seek_input);
    return libarchive.read_open2(u->archive, u, NULL, read_input, skip_input, NULL) ? fail_archive(u) : u->failure;
}

void unpack_close(unpacker *u)
{
    if (u && u->archive)
        libarchive.read_free(u->archive);
    if (u && u->utf8)
        freelocale(u->utf8);
    free(u);
}

gsig_status unpack_next(unpacker *u, unpack_member *member)
{
    *member = (unpack_member){ 0 };
    for (struct archive_entry *entry; !member->name;) {
        const locale_t callers = uselocale(u->utf8);
        const int result = libarchive.read_next_header(u->archive, &entry);
        const char *name = result == ARCHIVE_OK || result == ARCHIVE_WARN ? libarchive.entry_pathname(entry) : NULL;
        uselocale(callers);
        if (result == ARCHIVE_EOF)
            break;
        if (!name)
            return fail_archive(u);
        if (libarchive.entry_sparse_count(entry))
            return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: %s is stored as a sparse file; unpack it", u->in->name, name);
        if (libarchive.entry_filetype(entry) == AE_IFREG)
            *member = (unpack_member){ name, libarchive.filter_bytes(u->archive, 0), libarchive.entry_size(entry) };
    }
    u->member = *member;
    return u->failure;
}

static gsig_status fail_member(const unpacker *u)
{
    return u->failure || u->kind != UNPACK_ZIP ? fail_archive(u)
                                               : FAIL(GSIG_ERROR_DATA, "%s: cannot unpack %s: %s", u->in->name,
                                                      u->member.name, libarchive_error(u->archive));
}

gsig_status unpack_read(void *user, void *data, size_t size, size_t *got)
{
    const unpacker *u = user;
    *got = 0;
    for (la_ssize_t n = 1; n && *got < size; *got += (size_t)n)
        if ((n = libarchive.read_data(u->archive, (char *)data + *got, size - *got)) < 0)
            return fail_member(u);
    return GSIG_OK;
}
