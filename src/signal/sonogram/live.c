/* The live sonogram: a short canvas slides along the stream, and a pixel is drawn once its columns are complete. */
#include "signal/sonogram/state.h"

#define MAX_BATCH 256 /* columns between slides */
#define KEPT      2   /* columns that a pixel yet to be drawn may reach back to */

static int64_t pixels_in(const sonogram *s, int64_t frames)
{
    return frames ? (int64_t)fmin(fmax(ceil((double)frames / s->span.pixel - 1e-6), 1), 0x1p62) : 0;
}

gsig_status sonogram_live_plan(sonogram *s)
{
    gsig_op *op = &s->op;
    if (s->params.pixels_per_second == GSIG_AUTO || s->params.start != 0 || s->params.duration != GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "a live sonogram needs pixels_per_second, and takes no start or duration");
    if (s->span.pixel / (double)s->info.hop > MAX_COLUMN)
        return FAIL(GSIG_ERROR_INVALID, "at %g pixels a second, a column holds too many windows",
                    s->params.pixels_per_second);
    s->span.limit = s->info.frames = GSIG_UNKNOWN;
    s->capacity = MIN(s->params.width, MAX_BATCH) + 2 * (int64_t)KEPT;
    op->out.length = op->in.length == GSIG_UNKNOWN ? GSIG_UNKNOWN : pixels_in(s, op->in.length);

    /* A pixel may depend on a window one hop after it; at the start, on the first whole window. */
    const int64_t reach = s->info.hop + (s->span.whole_windows ? s->info.nperseg : s->info.nperseg / 2 + 1);
    op->latency = (s->span.pixel + (double)reach) / op->in.rate;
    return GSIG_OK;
}

/* Whether pixel `x` can be drawn yet, and if so, its tap. */
static bool find_tap(const sonogram *s, int64_t x, canvas_tap *tap)
{
    const double ratio = s->span.pixel / ((double)column_step(s) / GRID_ONE * (double)s->info.hop);
    const double lo = (double)x * ratio - 0.5 - (double)s->base, hi = (double)(x + 1) * ratio - 0.5 - (double)s->base;
    if (s->windows == s->max_windows) {
        const int64_t columns = columns_used(s) - s->base;
        *tap = sonogram_tap(lo, x + 1 < s->width ? hi : fmax(hi, (double)columns - 0.5), 0, columns - 1);
        return x < s->width;
    }
    *tap = sonogram_tap(lo, hi, 0, INT32_MAX - 2);
    /* The last pixel takes all the windows that remain. */
    const bool last = s->max_windows != INT64_MAX && x + 1 >= s->width;
    return !last && s->base + tap->first + (tap->count ? tap->count : 2) <= run_holding(column_step(s), s->windows);
}

gsig_status sonogram_live_give(sonogram *s)
{
    for (gsig_block *out = s->out;;) {
        const int64_t first = s->op.frames_out + out->frames, most = MIN(out->capacity - out->frames, s->params.width);
        int64_t count = 0;
        while (count < most && find_tap(s, first + count, &s->host_taps[count]))
            count++;
        if (!count)
            return GSIG_OK;
        TRY(sonogram_upload_columns(s, count));
        TRY(sonogram_draw(s, 0, count, out));
    }
}

gsig_status sonogram_live_slide(sonogram *s)
{
    gsig_context *ctx = s->op.ctx;
    TRY(sonogram_live_give(s));
    s->base += s->capacity - KEPT;
    return ctx->backend->copy(ctx->queue, s->canvas.values, canvas_column(&s->canvas, s->capacity - KEPT, 0),
                              KEPT * (size_t)(s->canvas.channels * s->canvas.bands) * sizeof(float));
}

/* Completes as many of the last windows with zeros as the canvas has room for. */
static gsig_status pad(sonogram *s)
{
    if (!canvas_room(s))
        TRY(sonogram_live_slide(s));
    const framer *f = &s->stft.framer;
    const int64_t windows = MIN(canvas_room(s), s->max_windows - s->windows);
    return sonogram_push(s, &f->zeros, f->skip + f->size - f->held + (windows - 1) * f->hop);
}

gsig_status sonogram_live_drain(sonogram *s)
{
    const int64_t frames = s->op.frames_in;
    if (!s->op.draining) {
        s->width = s->op.out.length = pixels_in(s, frames);
        s->info.duration = (double)frames / s->op.in.rate;
        s->max_windows = frames && s->whole_only ? MAX(s->windows, s->left_out + 1) : div_up(frames, s->info.hop);
    }
    if (!frames)
        return GSIG_OK;
    TRY(sonogram_live_give(s));
    while (s->out->frames < s->out->capacity && s->windows < s->max_windows) {
        TRY(pad(s));
        TRY(sonogram_live_give(s));
    }
    return GSIG_OK;
}
