/* What keeps the array samples short: they stop at the first failure, and time with a pair of events. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <gpusig/gpusig.h>

#include <stdio.h>
#include <stdlib.h>

static inline void check(gsig_status status)
{
    if (status) {
        fprintf(stderr, "%s\n", gsig_last_error());
        exit(1);
    }
}

static inline gsig_context *open_device(const char *device)
{
    gsig_context *ctx;
    check(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = device), &ctx));
    return ctx;
}

static inline gsig_event *start_timer(gsig_context *ctx)
{
    gsig_event *start;
    check(gsig_event_create(ctx, &start));
    check(gsig_event_record(start));
    return start;
}

/* Waits for the context, and gives milliseconds. */
static inline double stop_timer(gsig_context *ctx, gsig_event *start)
{
    double seconds;
    gsig_event *end = start_timer(ctx);
    check(gsig_event_elapsed(start, end, &seconds));
    gsig_event_destroy(start);
    gsig_event_destroy(end);
    return 1e3 * seconds;
}

#endif
