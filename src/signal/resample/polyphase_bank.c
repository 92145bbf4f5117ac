#include "signal/resample/polyphase_bank.h"

#include "kernels/filter/fir.h"
#include "signal/op/convert.h"

#include <gpusig/design.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WEIGHTS ((int64_t)1 << 26)

#define MAX_PLANES     8    /* past this, the frames of a plane lie too far apart in memory */
#define MAX_PLANE_TAPS 4096 /* in all planes, which one thread sums */

/* In bytes. An awkward ratio's band can be large, and is then made only for an input that is known to be larger. */
#define MAX_BAND       ((size_t)16 << 20)
#define MAX_LARGE_BAND ((size_t)64 << 20)
#define BAND_ALIGNMENT 256

int64_t phase_filter_density(const phase_filter *f)
{
    return f->cells ? (int64_t)f->cells * PHASES_PER_CELL : f->up;
}

int64_t phase_filter_reach(const phase_filter *f)
{
    return div_up(f->n_taps - f->unit_rows, phase_filter_density(f));
}

static int64_t count_rows(const phase_filter *f)
{
    return f->cells ? (int64_t)f->cells * POLYPHASE_CUBIC : f->up;
}

static int64_t row_length(const phase_filter *f)
{
    return div_up(phase_filter_reach(f), POLYPHASE_TAP_UNIT) * POLYPHASE_TAP_UNIT;
}

gsig_status phase_filter_check(const phase_filter *f)
{
    if (f->up < 1 || f->down < 1 || f->up > INT32_MAX || f->down > INT32_MAX)
        return FAIL(GSIG_ERROR_INVALID, "up and down are %" PRId64 " and %" PRId64 "; the range is 1 to %d", f->up,
                    f->down, INT32_MAX);
    if (row_length(f) > MAX_WEIGHTS / count_rows(f))
        return FAIL(GSIG_ERROR_UNSUPPORTED,
                    "a ratio of %" PRId64 "/%" PRId64 " needs a filter of %" PRId64 " taps, which is too long", f->up,
                    f->down, f->n_taps);
    return GSIG_OK;
}

gsig_status phase_filter_design(const phase_filter *f, double **taps)
{
    *taps = calloc((size_t)f->n_taps, sizeof(double));
    if (!*taps)
        return fail_memory();
    const gsig_status status = gsig_firwin(&GSIG_FIRWIN_PARAMS(.cutoffs = &f->cutoff, .window = f->window),
                                           f->n_taps - f->zeros, *taps + f->zeros);
    if (status) {
        free(*taps);
        *taps = NULL;
    }
    return status;
}

/* The weights for an output `phase` taps past a frame, oldest frame first. */
static void fill_row(const phase_filter *f, int64_t phase, double *row)
{
    const int64_t length = row_length(f), density = phase_filter_density(f);
    const int64_t count = MIN(phase_filter_reach(f), div_up(MAX(f->n_taps - phase, 0), density));
    double sum = 0;
    for (int64_t age = 0; age < count; age++)
        sum += row[length - 1 - age] = f->taps[phase + age * density];
    const double gain = f->unit_rows ? 1 / sum : f->gain;
    for (int64_t i = 0; i < length; i++)
        row[i] *= gain;
}

/* Converts a cubic's values at 0, 1/3, 2/3 and 1 to its coefficients. */
static void fit_cubics(double *rows, int64_t length)
{
    for (double *v = rows; v < rows + length; v++) {
        const double d1 = v[length] - v[0], d2 = v[2 * length] - v[0], d3 = v[3 * length] - v[0];
        v[length] = 9 * d1 - 4.5 * d2 + d3;
        v[2 * length] = -22.5 * d1 + 18 * d2 - 4.5 * d3;
        v[3 * length] = 13.5 * (d1 - d2) + 4.5 * d3;
    }
}

static void fill_rows(const phase_filter *f, double *rows)
{
    const int64_t length = row_length(f);
    for (int64_t r = 0; r < count_rows(f); r++)
        fill_row(f, f->cells ? r - r / POLYPHASE_CUBIC : r, rows + r * length);
    for (int64_t cell = 0; cell < f->cells; cell++)
        fit_cubics(rows + cell * POLYPHASE_CUBIC * length, length);
}

static void fill_planes(const phase_filter *f, const double *row, int taps, double *planes)
{
    for (int k = 0; k < taps; k++)
        planes[k % f->down * fir_plane_pitch(taps, f->down) + k / f->down] = row[row_length(f) - 1 - k];
}

static double largest_of(const double *values, int64_t count)
{
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = MAX(largest, fabs(values[i]));
    return largest;
}

typedef struct table_order {
    const phase_filter *filter;
    gsig_dtype dtype;
    size_t max_band;
} table_order;

/* The table holds the rows, the planes and the band. Its notes are a job that points to them. `host` is zeros,
 * with room for `count` values. */
static gsig_status upload(gsig_context *ctx, const phase_filter *f, size_t max_band, polyphase_job *job, double *host,
                          int64_t count, device_table *table)
{
    const polyphase_kernels *kernels = CONTEXT_KERNELS(ctx, polyphase);
    const int64_t in_rows = count_rows(f) * job->taps;
    const size_t real_size = gsig_dtype_size(job->out.dtype), size = (size_t)count * real_size;
    fill_rows(f, host);
    fill_planes(f, host, job->plane_taps, host + in_rows);
    const size_t wanted = kernels->band_plan ? kernels->band_plan(job, largest_of(host, in_rows)) : 0;
    const size_t band_size = wanted <= max_band ? wanted : 0;
    const size_t band_start = (size_t)div_up((int64_t)size, BAND_ALIGNMENT) * BAND_ALIGNMENT;
    if (job->out.dtype == GSIG_FLOAT32)
        narrow_in_place(host, count);
    TRY(table_alloc(ctx, table, band_start + band_size));
    TRY(memory_upload(ctx, table->data, host, size));

    job->weights = table->data;
    job->planes = job->plane_taps ? (char *)table->data + (size_t)in_rows * real_size : NULL;
    job->band.weights = band_size ? (char *)table->data + band_start : NULL;
    TRY(table_note(table, job, sizeof(*job)));
    return band_size ? context_check(ctx, kernels->band_fill(job, ctx->queue)) : GSIG_OK;
}

static gsig_status make_table(gsig_context *ctx, const table_key *key, const void *user, device_table *table)
{
    (void)key;
    const table_order *order = user;
    phase_filter f = *order->filter;
    polyphase_job job = { .out.dtype = order->dtype,
                          .up = f.up,
                          .down = f.down,
                          .taps = row_length(&f),
                          .reach = phase_filter_reach(&f),
                          .cells = f.cells,
                          .band.phase = f.offset % f.up };
    if (CONTEXT_KERNELS(ctx, polyphase)->band_plan && f.up == 1 && !f.cells && f.down <= MAX_PLANES &&
        job.reach <= MAX_PLANE_TAPS)
        job.plane_taps = (int)job.reach;

    double *designed = NULL;
    if (f.window) {
        TRY(phase_filter_design(&f, &designed));
        f.taps = designed;
    }
    const int64_t count = count_rows(&f) * job.taps + f.down * fir_plane_pitch(job.plane_taps, f.down);
    double *host = calloc((size_t)count, sizeof(double));
    const gsig_status status = host ? upload(ctx, &f, order->max_band, &job, host, count, table) : fail_memory();
    free(host);
    free(designed);
    return status;
}

gsig_status phase_tables_acquire(gsig_context *ctx, const phase_filter *f, const gsig_format *input, polyphase_job *job,
                                 const device_table **table)
{
    const bool large = input->length >= (int64_t)(MAX_LARGE_BAND / gsig_format_frame_size(input));
    const table_order order = { f, dtype_real(dtype_of_results(input->dtype)), large ? MAX_LARGE_BAND : MAX_BAND };
    const struct {
        int64_t shape[5], flags[3], dtype, max_band;
        double gain, cutoff;
    } params = {
        .shape = { f->n_taps, f->zeros, f->up, f->down, f->offset },
        .flags = { f->cells, f->unit_rows, !f->window },
        .dtype = order.dtype,
        .max_band = (int64_t)order.max_band,
        .gain = f->gain,
        .cutoff = f->cutoff,
    };
    const table_key key = { &params, sizeof(params), f->window ? (const void *)f->window : f->taps,
                            f->window ? strlen(f->window) : (size_t)f->n_taps * sizeof(double) };
    TRY(table_acquire(ctx, make_table, &key, &order, table));
    *job = *(const polyphase_job *)(*table)->notes;
    return GSIG_OK;
}
