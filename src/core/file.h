/* File descriptors: whole writes, and temporary files that never outlast the process. */
#ifndef CORE_FILE_H
#define CORE_FILE_H

#include "core/common.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* Whether `path` leads to this file; "-" is standard input. */
bool file_is_at(const struct stat *file, const char *path);

/* Writes everything at `offset`, or at the descriptor's position if that is negative. A closed pipe is EPIPE, and
 * raises no signal. Sets errno if it fails. */
bool file_write(int fd, int64_t offset, const void *data, size_t size);

/* Opens a nameless file in $TMPDIR or /tmp, to hold the bytes of the pipe `name`. */
gsig_status file_open_spool(const char *name, int *fd);

/* Fails as fail_errno() does, for a write to a file from file_open_spool(). */
gsig_status fail_spool(const char *name);

/* Creates NAME.partial.EXT beside the `path` NAME.EXT, or if that exists, NAME.2.partial.EXT and so on. `extension`,
 * with its dot, is NULL for that of `path`. Returns the descriptor and sets `*made` to a new string; or else returns -1
 * and sets errno. */
int file_create_partial(const char *path, const char *extension, mode_t mode, char **made);

/* An unused file name, which temp_names_remove_all() covers until temp_name_release(). */
typedef struct temp_name {
    char *path; /* NULL if there is none */
    struct temp_slot *slot;
} temp_name;

gsig_status temp_name_make(temp_name *temp, const char *folder);

/* Removes the file, if there is one. */
void temp_name_release(temp_name *temp);

/* Removes the file of every name that has not been released. Safe in a signal handler. */
void temp_names_remove_all(void);

#endif
