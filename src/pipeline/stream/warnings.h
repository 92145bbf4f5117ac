/* The words for gaps and clipping, which streams and file jobs share. */
#ifndef PIPELINE_STREAM_WARNINGS_H
#define PIPELINE_STREAM_WARNINGS_H

#include "core/error/message.h"

#include <gpusig/gaps.h>

/* Both return `text`. A `rate` of 0 is unknown. */
const char *gaps_warning(char text[MESSAGE_SIZE], const char *name, const gsig_gaps_info *gaps, double rate);
const char *clipping_warning(char text[MESSAGE_SIZE], const char *name, int64_t clipped, const char *advice);

#endif
