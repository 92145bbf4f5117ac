/* What the plotting files share among themselves. */
#ifndef PLOT_COMMON_H
#define PLOT_COMMON_H

#include "cli.h"

static inline gsig_status plot_fail_memory(void)
{
    return FAIL(GSIG_ERROR_MEMORY, "out of memory for the picture");
}

#endif
