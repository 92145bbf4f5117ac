#include "signal/resample/polyphase_bank.h"

#include "kernels/filter/fir.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_WEIGHTS ((int64_t)1 << 26)

/* Past these limits, a band is mostly zeros, leaves the cache, or sums too many terms in one thread. */
#define MAX_BAND_WEIGHTS ((int64_t)1 << 21)
#define MAX_BAND_COLUMNS 4096
#define MAX_BAND_PERIOD  32768

#define MAX_PLANES 8 /* past this, the frames of a plane lie too far apart in memory */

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

/* The fewest whole cycles of the phases that nearly fill their strips; zero outputs if the banded kernel does not
 * suit. */
static polyphase_band band_shape(const phase_filter *f)
{
    const int64_t taps = phase_filter_reach(f), columns = taps + div_up((BAND_STRIP - 1) * f->down, f->up);
    int64_t cycles = 1;
    while (div_up(cycles * f->up, BAND_STRIP) * BAND_STRIP * 10 > cycles * f->up * 11)
        cycles++;
    const int64_t outputs = cycles * f->up, inputs = cycles * f->down;
    if (f->cells || outputs > MAX_BAND_PERIOD || inputs > MAX_BAND_PERIOD || columns > MAX_BAND_COLUMNS ||
        outputs * columns > MAX_BAND_WEIGHTS || f->down > taps * f->up)
        return (polyphase_band){ 0 };
    return (polyphase_band){ NULL, (int)outputs, (int)inputs, (int)columns, (int)taps };
}

static void fill_band(const phase_filter *f, const double *rows, const polyphase_band *band, double *weights)
{
    const int64_t length = row_length(f);
    for (int64_t n = 0; n < band->outputs; n++) {
        const int64_t strip = n / BAND_STRIP, column = n * f->down / f->up - strip * BAND_STRIP * f->down / f->up;
        const double *row = rows + (n * f->down % f->up + 1) * length - band->taps;
        for (int k = 0; k < band->taps; k++)
            weights[(strip * band->columns + column + k) * BAND_STRIP + n % BAND_STRIP] = row[k];
    }
}

static void fill_planes(const phase_filter *f, const double *row, int taps, double *planes)
{
    for (int k = 0; k < taps; k++)
        planes[k % f->down * fir_plane_pitch(taps, f->down) + k / f->down] = row[row_length(f) - 1 - k];
}

static void choose_tables(const phase_filter *f, polyphase_job *job)
{
    if (f->up == 1 && !f->cells && f->down <= MAX_PLANES && phase_filter_reach(f) <= MAX_BAND_COLUMNS)
        job->plane_taps = (int)phase_filter_reach(f);
    else
        job->band = band_shape(f);
}

static gsig_status upload(gsig_context *ctx, const double *values, int64_t count, bool wide, void **device)
{
    if (wide)
        return memory_from_host(ctx, values, (size_t)count * sizeof(double), device);
    float *narrow = malloc((size_t)count * sizeof(float));
    if (!narrow)
        return fail_memory();
    for (int64_t i = 0; i < count; i++)
        narrow[i] = (float)values[i];
    const gsig_status status = memory_from_host(ctx, narrow, (size_t)count * sizeof(float), device);
    free(narrow);
    return status;
}

gsig_status phase_tables_upload(gsig_context *ctx, const phase_filter *f, bool wide, polyphase_job *job)
{
    const size_t real_size = wide ? sizeof(double) : sizeof(float);
    *job = (polyphase_job){
        .up = f->up, .down = f->down, .taps = row_length(f), .reach = phase_filter_reach(f), .cells = f->cells
    };
    if (CONTEXT_KERNELS(ctx, polyphase)->banded)
        choose_tables(f, job);
    else
        TRY(memory_alloc(ctx, MEMORY_DEVICE,
                         (size_t)(ctx->queue->processors * polyphase_scratch(job->taps)) * real_size, &job->scratch));

    const int64_t in_rows = count_rows(f) * job->taps;
    const int64_t in_band = div_up(job->band.outputs, BAND_STRIP) * BAND_STRIP * job->band.columns;
    const int64_t in_planes = f->down * fir_plane_pitch(job->plane_taps, f->down), all = in_rows + in_band + in_planes;
    double *host = calloc((size_t)all, sizeof(double));
    if (!host)
        return fail_memory();
    fill_rows(f, host);
    fill_band(f, host, &job->band, host + in_rows);
    fill_planes(f, host, job->plane_taps, host + in_rows);
    void *device = NULL;
    const gsig_status status = upload(ctx, host, all, wide, &device);
    free(host);
    job->weights = device;
    const void *after_rows = device ? (char *)device + (size_t)in_rows * real_size : NULL;
    job->band.weights = in_band ? after_rows : NULL;
    job->planes = in_planes ? after_rows : NULL;
    return status;
}

void phase_tables_free(gsig_context *ctx, polyphase_job *job)
{
    memory_free(ctx, MEMORY_DEVICE, (void *)job->weights);
    memory_free(ctx, MEMORY_DEVICE, job->scratch);
}
