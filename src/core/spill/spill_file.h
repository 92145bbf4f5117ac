/* Scratch space on disk: an unlinked file in TMPDIR, which is created by the first write. */
#ifndef CORE_SPILL_SPILL_FILE_H
#define CORE_SPILL_SPILL_FILE_H

#include "core/common.h"

/* Zero-initialise, with `name` set. */
typedef struct spill_file {
    const char *name; /* names the spilled data in messages */
    int fd;
    bool is_open;
} spill_file;

gsig_status spill_file_write(spill_file *file, int64_t offset, const void *data, size_t size);

/* Reads bytes that were written before. */
gsig_status spill_file_read(const spill_file *file, int64_t offset, void *data, size_t size);

/* Discards the contents. A later write starts a new file. */
void spill_file_close(spill_file *file);

#endif
