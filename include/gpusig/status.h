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

/* The errno behind that failure, or 0 if the system did not cause it. An output that may not be replaced is EEXIST. */
GSIG_API int gsig_last_errno(void);

/* The parameters that the failure's message names, from 0, such as "rate"; NULL past the last. Each is the name of a
 * field in a params struct, however the message spells it, and is valid as long as the message. */
GSIG_API const char *gsig_last_error_param(int index);

/* Sets the calling thread's failure and returns `status`, so that a callback can fail as the library does. If
 * gsig_last_error() is among the arguments, its errno and parameters are kept.
 *
 * `format` names a parameter in backquotes, alone or with a value: "no sample rate; give `rate`", "`time_axis=%d`".
 * Such a format cannot number its arguments (%1$s). Backquotes in the arguments are plain text. */
GSIG_API gsig_status gsig_fail(gsig_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same, and sets gsig_last_errno() to `error`. The message is only what `format` gives. */
GSIG_API gsig_status gsig_fail_errno(gsig_status status, int error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* How a program's users write one parameter. */
typedef struct gsig_spelling {
    const char *param;  /* the field's name, such as "time_axis"; NULL ends a table */
    const char *name;   /* such as "--time-axis" */
    const char *assign; /* what goes between `name` and a value, such as " " or "="; NULL leaves the value out */
    bool quoted;        /* values are always in single quotes, and not only those that a shell would need them for */
} gsig_spelling;

/* From now on, the errors, warnings and reasons that are written on this thread, and on the threads that the library
 * starts from it, spell parameters as `table` says. NULL, the default, leaves them in backquotes. Returns the previous
 * table. A table must outlive every object that is made or used under it.
 *
 * Advice that names a parameter which the table lacks is left out. Advice is what follows "; " in a message, up to the
 * next "; ", and ", or " separates alternatives, each of which is kept or left out alone. */
GSIG_API const gsig_spelling *gsig_use_spellings(const gsig_spelling *table);

GSIG_END_DECLS

#endif
