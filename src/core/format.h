/* Checks on the formats and blocks that callers pass in. */
#ifndef CORE_FORMAT_H
#define CORE_FORMAT_H

#include "core/common.h"
#include "kernels/queue.h"

#include <gpusig/format.h>

static inline bool dtype_is_pcm(gsig_dtype dtype)
{
    return dtype == GSIG_INT16 || dtype == GSIG_INT32;
}

/* Whether the channels lie apart. A single channel is the same in either layout. */
static inline bool format_is_planar(const gsig_format *format)
{
    return format->layout == GSIG_PLANAR && format->channels > 1;
}

gsig_status dtype_check_samples(gsig_dtype dtype);

/* Copies the caller's format, and checks it. */
gsig_status format_import(gsig_format *format, const gsig_format *from);

/* Checks a block that holds frames, or a block that is to receive frames. */
gsig_status block_check_full(const gsig_block *block, const gsig_format *format);
gsig_status block_check_empty(const gsig_block *block, const gsig_format *format);

#endif
