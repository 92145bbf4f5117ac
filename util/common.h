/* Small things that the library and the command both use. */
#ifndef UTIL_COMMON_H
#define UTIL_COMMON_H

#include <gpusig/status.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MIN(a, b)    ((a) < (b) ? (a) : (b))
#define MAX(a, b)    ((a) > (b) ? (a) : (b))

/* gsig_fail() and gsig_fail_errno(), with a result that compilers and analysers can see. */
#define FAIL(status, ...)              (gsig_fail(status, __VA_ARGS__), status)
#define FAIL_ERRNO(status, error, ...) (gsig_fail_errno(status, error, __VA_ARGS__), status)

/* Returns from the caller if `call` fails. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        const gsig_status tried = (call);                                                                              \
        if (tried)                                                                                                     \
            return tried;                                                                                              \
    } while (0)

static inline gsig_status fail_memory(void)
{
    return FAIL(GSIG_ERROR_MEMORY, "out of memory");
}

/* Fails with GSIG_ERROR_IO as "name: what errno says". */
static inline gsig_status fail_errno(const char *name)
{
    const int error = errno;
    return FAIL_ERRNO(GSIG_ERROR_IO, error, "%s: %s", name, strerror(error));
}

/* For a >= 0 and b > 0. */
static inline int64_t div_up(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

/* The greatest, for a and b >= 0. */
static inline int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Makes room for one more item in an array of `count` that doubles. NULL leaves it as it was. */
static inline void *grow(void *items, int64_t count, size_t size)
{
    return count & (count - 1) ? items : realloc(items, (size_t)MAX(2 * count, 1) * size);
}

#endif
