/* A whole failure, to be kept for later or carried from one thread to another. */
#ifndef CORE_ERROR_STATUS_H
#define CORE_ERROR_STATUS_H

#include "core/error/message.h"

/* Zeroed, it is no failure. Plain data: the owner does any locking. */
typedef struct saved_failure {
    gsig_status status;
    int error; /* errno, or 0 */
    param_names params;
    char message[MESSAGE_SIZE];
} saved_failure;

/* Keeps `status`, and unless it is GSIG_OK, the calling thread's latest message, errno and parameters. Returns it. */
gsig_status failure_save(saved_failure *saved, gsig_status status);

/* Makes a saved failure the calling thread's latest, and returns its status. GSIG_OK changes nothing.
 * To add to the message, raise it and then pass gsig_last_error() to FAIL(). */
gsig_status failure_raise(const saved_failure *saved);

/* SPELL() for one argument of FAIL(), so that the failure lists the parameters in `constant` too. The text is kept
 * where gsig_last_error()'s is, so that cannot be another of the arguments. */
const char *failure_phrase(const char *constant);

#endif
