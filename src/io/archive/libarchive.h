/* libarchive's functions. It brings libxml2 and ICU with it, which would slow the start of every command, so it is
 * loaded on first use. */
#ifndef IO_ARCHIVE_LIBARCHIVE_H
#define IO_ARCHIVE_LIBARCHIVE_H

#include "core/common.h"

#include <archive.h>
#include <archive_entry.h>

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X) \
    X(entry_filetype) X(entry_free) X(entry_new) X(entry_pathname) X(entry_set_mode) X(entry_set_pathname) \
    X(entry_set_size) X(entry_size) X(entry_sparse_count) X(error_string) X(filter_bytes) \
    X(read_data) X(read_free) X(read_new) X(read_next_header) X(read_open2) X(read_set_seek_callback) \
    X(read_support_filter_xz) X(read_support_filter_zstd) X(read_support_format_empty) X(read_support_format_raw) \
    X(read_support_format_tar) X(read_support_format_zip_seekable) \
    X(write_add_filter_by_name) X(write_close) X(write_data) X(write_free) X(write_header) X(write_new) X(write_open) \
    X(write_set_bytes_per_block) X(write_set_format_by_name) X(write_set_options)
/* clang-format on */

/* libarchive.read_new is archive_read_new(), and so on, once libarchive_load() has succeeded. */
extern struct libarchive {
#define DECLARE(name) __typeof__(archive_##name) *name; /* NOLINT(bugprone-macro-parentheses): it is a declarator */
    LIBARCHIVE_FUNCTIONS(DECLARE)
#undef DECLARE
} libarchive;

/* From any thread. `name` is the file that needs it, for the message. */
gsig_status libarchive_load(const char *name);

/* The cause of the latest failure. Never NULL. */
const char *libarchive_error(struct archive *archive);

#endif
