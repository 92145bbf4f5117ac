#include "signal/window/weights.h"
#include "signal/op/convert.h"

#include <gpusig/window.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SHORT_WINDOW 16 /* designed when planned, since an ordinary window this short can sum to zero */

static gsig_status measure(const window_weights *w, const double *values, window_notes *notes)
{
    const window_layout *layout = &w->layout;
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < layout->size; i++) {
        sum += values[i];
        squares += values[i] * values[i];
    }
    const double square = layout->norm == WINDOW_NORM_L2 ? squares : layout->norm == WINDOW_NORM_SUM ? sum * sum : 1;
    if (!isfinite(1 / square))
        return FAIL(GSIG_ERROR_INVALID, "the window %s sums to zero over %" PRId64 " samples",
                    w->name ? w->name : "in window_values", layout->size);
    const double gain = layout->gain / sqrt(square), norm = gain * sqrt(squares);
    *notes = (window_notes){ .gain = gain, .exponent = isnormal(norm) ? ilogb(norm) : 0 };
    return GSIG_OK;
}

static gsig_status design(const window_weights *w, double *values)
{
    return gsig_get_window(w->name, w->layout.size, GSIG_WINDOW_PERIODIC, values);
}

gsig_status window_weights_plan(window_weights *w, const char *name, const double *values, const window_layout *layout)
{
    *w = (window_weights){ .layout = *layout };
    if (!values && !name)
        return FAIL(GSIG_ERROR_INVALID, "window and window_values are both NULL");
    if (!values && !(w->name = strdup(name)))
        return fail_memory();
    if (!values && layout->size > SHORT_WINDOW)
        return design(w, NULL);

    w->values = malloc((size_t)layout->size * sizeof(double));
    if (!w->values)
        return fail_memory();
    if (!values)
        TRY(design(w, w->values));
    for (int64_t i = 0; values && i < layout->size; i++) {
        if (!isfinite(values[i]))
            return FAIL(GSIG_ERROR_INVALID, "window_values[%" PRId64 "] is not finite", i);
        w->values[i] = values[i];
    }
    return measure(w, w->values, &(window_notes){ 0 });
}

/* `frame` is zeros. */
static gsig_status fill_frame(gsig_context *ctx, const window_weights *w, double *frame, device_table *table)
{
    const window_layout *layout = &w->layout;
    window_notes notes;
    if (w->values)
        memcpy(frame + layout->offset, w->values, (size_t)layout->size * sizeof(double));
    else
        TRY(design(w, frame + layout->offset));
    TRY(measure(w, frame + layout->offset, &notes));
    for (int64_t i = 0; i < layout->length; i++)
        frame[i] *= notes.gain;
    if (layout->dtype == GSIG_FLOAT32)
        narrow_in_place(frame, layout->length);
    TRY(table_note(table, &notes, sizeof(notes)));
    return table_upload(ctx, table, frame, (size_t)layout->length * gsig_dtype_size(layout->dtype));
}

static gsig_status make_table(gsig_context *ctx, const table_key *key, const void *user, device_table *table)
{
    const window_layout *layout = key->params;
    double *frame = calloc((size_t)layout->length, sizeof(double));
    const gsig_status status = frame ? fill_frame(ctx, user, frame, table) : fail_memory();
    free(frame);
    return status;
}

gsig_status window_weights_start(window_weights *w, gsig_context *ctx)
{
    const struct {
        window_layout layout;
        int64_t named;
    } params = { w->layout, !w->values };
    const table_key key = { &params, sizeof(params), w->values ? (const void *)w->values : w->name,
                            w->values ? (size_t)w->layout.size * sizeof(double) : strlen(w->name) };
    w->ctx = ctx;
    TRY(table_acquire(ctx, make_table, &key, w, &w->table));
    free(w->values);
    w->values = NULL;
    return GSIG_OK;
}

void window_weights_destroy(window_weights *w)
{
    table_release(w->ctx, w->table);
    free(w->name);
    free(w->values);
}
