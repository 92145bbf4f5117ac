/* Results and messages. The library never prints, exits or aborts. */
#ifndef GPUSIG_STATUS_H
#define GPUSIG_STATUS_H

#include <gpusig/api.h>

GSIG_BEGIN_DECLS

typedef enum gsig_status {
    GSIG_OK = 0,
    GSIG_ERROR_INVALID,     /* an argument or option is wrong */
    GSIG_ERROR_IO,          /* the system failed to open, read or write */
    GSIG_ERROR_DATA,        /* an input is damaged or of no known format */
    GSIG_ERROR_UNSUPPORTED, /* valid, but past a limit or not in this build */
    GSIG_ERROR_MEMORY,      /* out of host or device memory */
    GSIG_ERROR_NO_DEVICE,   /* the GPU asked for is not there */
    GSIG_ERROR_DEVICE,      /* the GPU or one of its libraries failed */
    GSIG_ERROR_CANCELLED,
} gsig_status;

/* The cause of the calling thread's latest failure, valid until its next failure. Never NULL. */
GSIG_API const char *gsig_last_error(void);

/* Sets the calling thread's message and returns `status`, so that a callback can fail as the library does.
 * gsig_last_error() may be among the arguments. */
GSIG_API gsig_status gsig_fail(gsig_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

GSIG_END_DECLS

#endif
