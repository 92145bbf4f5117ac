/* Helpers that are private to the plotting files. */
#ifndef PLOT_COMMON_H
#define PLOT_COMMON_H

#include "cli.h"

static inline gsig_status plot_fail_memory(void)
{
    return FAIL(GSIG_ERROR_MEMORY, "out of memory for the picture");
}

#endif
