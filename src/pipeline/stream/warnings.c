#include "pipeline/stream/warnings.h"

#include <inttypes.h>
#include <stdio.h>

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

const char *gaps_warning(char text[MESSAGE_SIZE], const char *name, const gsig_gaps_info *gaps, double rate)
{
    static const char *const treatments[] = {
        [GSIG_NAN_KEEP] = "kept as NaN", [GSIG_NAN_INTERP] = "interpolated", [GSIG_NAN_ZERO] = "set to zero",
        [GSIG_NAN_ERROR] = "refused",    [GSIG_NAN_PASS] = "left in place",
    };
    char time[48] = "";
    if (rate > 0)
        snprintf(time, sizeof(time), " (%.9g s)", (double)gaps->first_frame / rate);
    snprintf(text, MESSAGE_SIZE,
             "%s: %" PRId64 " gap%s of NaN or Inf, %" PRId64
             " sample%s in all, the first in channel %d at frame %" PRId64 "%s: %s",
             name, gaps->count, plural(gaps->count), gaps->samples, plural(gaps->samples), gaps->first_channel + 1,
             gaps->first_frame, time, treatments[gaps->nan]);
    return text;
}

const char *clipping_warning(char text[MESSAGE_SIZE], const char *name, int64_t clipped, const char *advice)
{
    snprintf(text, MESSAGE_SIZE, "%s: %" PRId64 " sample%s clipped%s", name, clipped, plural(clipped), advice);
    return text;
}
