/* The two files of a SigMF recording: finding each from the other, and loading the metadata. */
#ifndef IO_SIGMF_FILES_H
#define IO_SIGMF_FILES_H

#include "io/source/input.h"

#include <jansson.h>
#include <limits.h>
#include <sys/stat.h>

typedef enum sigmf_half { SIGMF_NEITHER, SIGMF_META, SIGMF_DATA } sigmf_half;

/* Which file of a pair a path names, by its extension. */
sigmf_half sigmf_half_of(const char *path);

/* The path of the other file of a pair. `meta` is NULL, or the metadata in `path`, which may name any file as its
 * data. */
gsig_status sigmf_other_half(const char *path, const json_t *meta, char other[PATH_MAX]);

/* Parses the `size` bytes at `begin` of a file. The caller releases the result. */
gsig_status sigmf_load(const input *in, int64_t begin, int64_t size, json_t **meta);

/* Whether `path` is half of a recording, and `file` the other half. */
bool sigmf_includes(const char *path, const struct stat *file);

#endif
