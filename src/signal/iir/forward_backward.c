#include "signal/iir/forward_backward.h"

#include <inttypes.h>

/* Three times the length of the whole filter's polynomials, less the first-order sections' missing terms. */
static int64_t default_padlen(const cascade *c)
{
    int64_t short_b = 0, short_a = 0;
    for (int64_t k = 0; k < c->n_sections; k++) {
        short_b += c->sos[6 * k + 2] == 0;
        short_a += c->sos[6 * k + 5] == 0;
    }
    return 3 * (2 * c->n_sections + 1 - MIN(short_b, short_a));
}

gsig_status forward_backward_plan(forward_backward *t, const double *sos, int64_t n_sections, const gsig_format *format)
{
    TRY(cascade_plan(&t->cascade, sos, n_sections, format));
    t->padlen = t->padlen == GSIG_AUTO ? default_padlen(&t->cascade) : t->padlen;
    return cascade_check_steady(&t->cascade);
}

gsig_status forward_backward_start(forward_backward *t, gsig_context *ctx, const gsig_format *format)
{
    TRY(cascade_start(&t->cascade, ctx, format));
    TRY(signal_alloc(ctx, dtype_of_results(format->dtype), format->channels, t->padlen, &t->padding));
    return signal_alloc(ctx, dtype_of_results(format->dtype), format->channels, t->padlen, &t->filtered);
}

void forward_backward_destroy(forward_backward *t)
{
    memory_free(t->cascade.ctx, MEMORY_DEVICE, t->padding.data);
    memory_free(t->cascade.ctx, MEMORY_DEVICE, t->filtered.data);
    cascade_destroy(&t->cascade);
}

gsig_status forward_backward_check_length(int64_t padlen, int64_t frames)
{
    if (frames > padlen)
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID,
                "the input has %" PRId64 " frame%s, and zero phase with this filter needs over %" PRId64, frames,
                frames == 1 ? "" : "s", padlen);
}

static gsig_status make_padding(forward_backward *t, const kernel_stream *signal, int64_t first)
{
    return signal_convert(
        t->cascade.ctx,
        &(convert_job){
            .in = *signal, .out = t->padding, .first = first, .count = t->padlen, .gain = 1, .pad = t->padtype });
}

gsig_status forward_backward_begin(forward_backward *t, const kernel_stream *head)
{
    TRY(make_padding(t, head, -t->padlen));
    TRY(cascade_settle(&t->cascade, t->padlen ? t->padding : head->now));
    return cascade_run(&t->cascade, t->padding, t->filtered, t->padlen);
}

gsig_status forward_backward_turn(forward_backward *t, const kernel_stream *tail, kernel_signal last)
{
    if (!t->padlen)
        return cascade_settle(&t->cascade, last);
    const kernel_signal backward = signal_reversed(t->filtered, t->padlen);
    TRY(make_padding(t, tail, tail->end));
    TRY(cascade_run(&t->cascade, t->padding, t->filtered, t->padlen));
    TRY(cascade_settle(&t->cascade, backward));
    return cascade_run(&t->cascade, backward, t->padding, t->padlen);
}
