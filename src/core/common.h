/* Small things that the whole library uses. */
#ifndef CORE_COMMON_H
#define CORE_COMMON_H

#include <gpusig/status.h>

#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MIN(a, b)    ((a) < (b) ? (a) : (b))
#define MAX(a, b)    ((a) > (b) ? (a) : (b))

#define MESSAGE_SIZE 2048 /* of gsig_last_error()'s text */

/* gsig_fail(), with a result that compilers and analysers can see. */
#define FAIL(status, ...) (gsig_fail(status, __VA_ARGS__), status)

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

/* For a >= 0 and b > 0. */
static inline int64_t div_up(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

/* Makes room for one more item in an array of `count` that doubles. NULL leaves it as it was. */
static inline void *grow(void *items, int64_t count, size_t size)
{
    return count & (count - 1) ? items : realloc(items, (size_t)MAX(2 * count, 1) * size);
}

/* That a caller's struct_size is from this version of the headers or an older one. */
gsig_status params_check_size(size_t theirs, size_t ours, const char *type_name);

/* Lays the caller's struct, which starts with its struct_size, over `params`, which holds the defaults.
 * A NULL `from` leaves the defaults. */
gsig_status params_import(void *params, const void *from, const char *type_name);

#endif
