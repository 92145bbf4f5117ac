/* The calls that fail for want of memory. */
#include "fault.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

typedef int entry_filter(const struct dirent *);
typedef int entry_order(const struct dirent **, const struct dirent **);

/* clang-format off */
WRAP(malloc, FAULT_MEMORY, NULL, void *, (size_t size), size)
WRAP(calloc, FAULT_MEMORY, NULL, void *, (size_t n, size_t size), n, size)
WRAP(realloc, FAULT_MEMORY, NULL, void *, (void *old, size_t size), old, size)
WRAP(reallocarray, FAULT_MEMORY, NULL, void *, (void *old, size_t n, size_t size), old, n, size)
WRAP(aligned_alloc, FAULT_MEMORY, NULL, void *, (size_t align, size_t size), align, size)
WRAP(posix_memalign, FAULT_MEMORY, ENOMEM, int, (void **to, size_t align, size_t size), to, align, size)
WRAP(strdup, FAULT_MEMORY, NULL, char *, (const char *text), text)
WRAP(strndup, FAULT_MEMORY, NULL, char *, (const char *text, size_t n), text, n)
WRAP(vasprintf, FAULT_MEMORY, -1, int, (char **to, const char *format, va_list args), to, format, args)
WRAP(fmemopen, FAULT_MEMORY, NULL, FILE *, (void *data, size_t size, const char *mode), data, size, mode)
WRAP(fopencookie, FAULT_MEMORY, NULL, FILE *, (void *data, const char *mode, cookie_io_functions_t calls),
     data, mode, calls)
WRAP(getline, FAULT_MEMORY, -1, ssize_t, (char **line, size_t *size, FILE *file), line, size, file)
WRAP(getdelim, FAULT_MEMORY, -1, ssize_t, (char **line, size_t *size, int end, FILE *file), line, size, end, file)
WRAP(__getdelim, FAULT_MEMORY, -1, ssize_t, (char **line, size_t *size, int end, FILE *file), line, size, end, file)
WRAP(scandir64, FAULT_MEMORY, -1, int,
     (const char *path, struct dirent ***to, entry_filter *filter, entry_order *order), path, to, filter, order)
WRAP(pthread_create, FAULT_MEMORY, EAGAIN, int,
     (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *argument), thread, how, run, argument)
/* clang-format on */

int __wrap_asprintf(char **to, const char *format, ...);
int __wrap_asprintf(char **to, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const int length = __wrap_vasprintf(to, format, args);
    va_end(args);
    return length;
}
