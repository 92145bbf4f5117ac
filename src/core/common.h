/* Small helpers that the whole library uses. */
#ifndef CORE_COMMON_H
#define CORE_COMMON_H

#include "core/error/status.h"
#include "util/common.h"

/* Checks that a caller's struct_size is from this version of the headers or an older version. */
gsig_status params_check_size(size_t theirs, size_t ours, const char *type_name);

/* Lays the caller's struct, which starts with its struct_size, over `params`, which holds the defaults.
 * A NULL `from` leaves the defaults. */
gsig_status params_import(void *params, const void *from, const char *type_name);

#endif
