/* libzip brings a TLS library with it, which would add 3 ms to the 8 that a command takes to start, so it is loaded
 * on first use. */
#include "io/numpy/zip_archive.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

/* clang-format off */
#define FUNCTIONS(X) \
    X(zip_discard) X(zip_error_fini) X(zip_error_strerror) X(zip_fclose) X(zip_file_get_error) X(zip_fopen_index) \
    X(zip_fread) X(zip_get_error) X(zip_get_name) X(zip_get_num_entries) X(zip_open_from_source) X(zip_source_free) \
    X(zip_source_function_create)
/* clang-format on */

#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses): it is a declarator */
#define FIND(name)    loaded = loaded && (lib.name = dlsym(handle, #name));

static struct {
    FUNCTIONS(DECLARE)
} lib;
static bool loaded; /* libzip is never unloaded */

struct zip_archive {
    const input *in;
    int64_t position;    /* libzip's position in the input */
    gsig_status failure; /* a failure of the input, whose message is kept */
    zip_t *zip;
    zip_file_t *member;
    const char *member_name;
};

/* Loads libzip. Debian kept the older soname for the same interface. */
static void load(void)
{
    void *handle = dlopen("libzip.so.5", RTLD_LAZY | RTLD_LOCAL);
    handle = handle ? handle : dlopen("libzip.so.4", RTLD_LAZY | RTLD_LOCAL);
    loaded = handle;
    FUNCTIONS(FIND)
}

static zip_int64_t serve_read(zip_archive *a, void *data, size_t size)
{
    size_t got;
    a->failure = input_read_at(a->in, a->position, data, size, &got);
    a->position += (int64_t)got;
    return a->failure ? -1 : (zip_int64_t)got;
}

static zip_int64_t serve_seek(zip_archive *a, const zip_source_args_seek_t *seek)
{
    const int64_t base = seek->whence == SEEK_SET ? 0 : seek->whence == SEEK_CUR ? a->position : a->in->size;
    if (seek->offset < -base || seek->offset > a->in->size - base)
        return -1;
    a->position = base + seek->offset;
    return 0;
}

/* The input, as one of libzip's sources. */
static zip_int64_t serve(void *user, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    zip_archive *a = user;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_OPEN:
        return a->position = 0;
    case ZIP_SOURCE_READ:
        return serve_read(a, data, size);
    case ZIP_SOURCE_SEEK:
        return serve_seek(a, data);
    case ZIP_SOURCE_TELL:
        return a->position;
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data = (zip_stat_t){ .valid = ZIP_STAT_SIZE, .size = (zip_uint64_t)a->in->size };
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        memcpy(data, (int[]){ ZIP_ER_INCONS, 0 }, 2 * sizeof(int));
        return 2 * sizeof(int);
    default:
        return 0;
    }
}

static gsig_status fail_member(const zip_archive *a, zip_error_t *error)
{
    return a->failure ? a->failure
                      : FAIL(GSIG_ERROR_DATA, "%s: cannot unpack %s: %s", a->in->name, a->member_name,
                             lib.zip_error_strerror(error));
}

gsig_status zip_archive_open(const input *in, zip_archive **archive)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *archive = NULL;
    if (!loaded)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a zip archive, such as NPZ, needs libzip; install it", in->name);
    zip_archive *a = *archive = calloc(1, sizeof(*a));
    if (!a)
        return fail_memory();
    a->in = in;

    zip_error_t error = { 0 };
    zip_source_t *source = lib.zip_source_function_create(serve, a, &error);
    a->zip = source ? lib.zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (a->zip)
        return GSIG_OK;
    const gsig_status status = a->failure ? a->failure
                                          : FAIL(GSIG_ERROR_DATA, "%s: a damaged or truncated zip archive (%s)",
                                                 in->name, lib.zip_error_strerror(&error));
    lib.zip_source_free(source);
    lib.zip_error_fini(&error);
    return status;
}

void zip_archive_close(zip_archive *a)
{
    if (a && a->member)
        lib.zip_fclose(a->member);
    if (a && a->zip)
        lib.zip_discard(a->zip);
    free(a);
}

int64_t zip_archive_count(const zip_archive *a)
{
    return lib.zip_get_num_entries(a->zip, 0);
}

const char *zip_archive_name(const zip_archive *a, int64_t index)
{
    const char *name = lib.zip_get_name(a->zip, (zip_uint64_t)index, 0);
    return name ? name : "";
}

gsig_status zip_archive_select(zip_archive *a, int64_t index)
{
    if (a->member)
        lib.zip_fclose(a->member);
    a->member_name = zip_archive_name(a, index);
    a->member = lib.zip_fopen_index(a->zip, (zip_uint64_t)index, 0);
    return a->member ? GSIG_OK : fail_member(a, lib.zip_get_error(a->zip));
}

gsig_status zip_archive_read(zip_archive *a, void *data, size_t size, size_t *got)
{
    *got = 0;
    for (zip_int64_t n = 1; n && *got < size; *got += (size_t)n) {
        n = lib.zip_fread(a->member, (char *)data + *got, size - *got);
        if (n < 0)
            return fail_member(a, lib.zip_file_get_error(a->member));
    }
    return GSIG_OK;
}
