/* The calls that fail on a bad or a full disk. */
#include "fault.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* clang-format off */
WRAP(read, FAULT_READ, -1, ssize_t, (int fd, void *data, size_t size), fd, data, size)
WRAP(pread64, FAULT_READ, -1, ssize_t, (int fd, void *data, size_t size, off_t at), fd, data, size, at)
WRAP(write, FAULT_WRITE, -1, ssize_t, (int fd, const void *data, size_t size), fd, data, size)
WRAP(pwrite64, FAULT_WRITE, -1, ssize_t, (int fd, const void *data, size_t size, off_t at), fd, data, size, at)
WRAP(fsync, FAULT_WRITE, -1, int, (int fd), fd)
WRAP(fdatasync, FAULT_WRITE, -1, int, (int fd), fd)
WRAP(mkdir, FAULT_WRITE, -1, int, (const char *path, mode_t mode), path, mode)
WRAP(link, FAULT_WRITE, -1, int, (const char *from, const char *to), from, to)
WRAP(linkat, FAULT_WRITE, -1, int, (int a, const char *from, int b, const char *to, int flags), a, from, b, to, flags)
WRAP(rename, FAULT_WRITE, -1, int, (const char *from, const char *to), from, to)
WRAP(renameat2, FAULT_WRITE, -1, int, (int a, const char *from, int b, const char *to, unsigned flags),
     a, from, b, to, flags)
/* clang-format on */

int __real_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    const mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(args, mode_t) : 0;
    va_end(args);
    return fault_strikes((flags & O_ACCMODE) == O_RDONLY ? FAULT_READ : FAULT_WRITE) ? -1
                                                                                     : __real_open64(path, flags, mode);
}

/* The C library's own reads and writes are out of the linker's reach, so a stream gets ours. */
static ssize_t stream_read(void *file, char *data, size_t size)
{
    return __wrap_read(fileno(file), data, size);
}

static ssize_t stream_write(void *file, const char *data, size_t size)
{
    const ssize_t n = __wrap_write(fileno(file), data, size);
    return n < 0 ? 0 : n;
}

static int stream_seek(void *file, off64_t *offset, int whence)
{
    *offset = lseek(fileno(file), *offset, whence);
    return *offset < 0 ? -1 : 0;
}

static int stream_close(void *file)
{
    return fclose(file);
}

FILE *__real_fopencookie(void *file, const char *mode, cookie_io_functions_t calls);
FILE *__real_fopen64(const char *path, const char *mode);
FILE *__wrap_fopen64(const char *path, const char *mode);
FILE *__wrap_fopen64(const char *path, const char *mode)
{
    static const cookie_io_functions_t calls = { stream_read, stream_write, stream_seek, stream_close };
    FILE *file = fault_strikes(*mode == 'r' ? FAULT_READ : FAULT_WRITE) ? NULL : __real_fopen64(path, mode);
    FILE *stream = file ? __real_fopencookie(file, mode, calls) : NULL;
    if (stream)
        stream->_fileno = fileno(file); /* for the caller's fileno() */
    return stream;
}
