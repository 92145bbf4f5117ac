#include "core/spill/spill_file.h"

#include "core/file.h"

#include <unistd.h>

gsig_status spill_file_write(spill_file *file, int64_t offset, const void *data, size_t size)
{
    if (!file->is_open)
        TRY(file_open_spool(file->name, &file->fd));
    file->is_open = true;
    return file_write(file->fd, offset, data, size) ? GSIG_OK : fail_spool(file->name);
}

gsig_status spill_file_read(const spill_file *file, int64_t offset, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(file->fd, (char *)data + done, size - done, offset + (int64_t)done);
        if (!got)
            errno = EIO;
        if (got <= 0 && errno != EINTR)
            return fail_spool(file->name);
        done += (size_t)MAX(got, 0);
    }
    return GSIG_OK;
}

void spill_file_close(spill_file *file)
{
    if (file->is_open)
        close(file->fd);
    file->is_open = false;
}
