/* Helpers that are private to the plotting files. */
#ifndef PLOT_COMMON_H
#define PLOT_COMMON_H

#include "cli.h"

#define PLOT_THREADS 8 /* more would cost as much to start as they save on a picture of the usual size */

static inline gsig_status plot_fail_memory(void)
{
    return FAIL(GSIG_ERROR_MEMORY, "out of memory for the picture");
}

#endif
