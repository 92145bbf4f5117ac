#include "signal/mel/bank.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Slaney's scale has 15 mels up to its knee, and then 27 for each factor of 6.4. */
#define KNEE_HZ    1000.0
#define KNEE_MEL   15.0
#define LOG_STEP   (log(6.4) / 27)
#define HTK_CORNER 700.0
#define HTK_GAIN   (2595 / M_LN10)

double gsig_hz_to_mel(gsig_mel_scale scale, double hz)
{
    if (scale == GSIG_MEL_SCALE_HTK)
        return HTK_GAIN * log1p(hz / HTK_CORNER);
    return hz < KNEE_HZ ? hz * KNEE_MEL / KNEE_HZ : KNEE_MEL + log(hz / KNEE_HZ) / LOG_STEP;
}

double gsig_mel_to_hz(gsig_mel_scale scale, double mel)
{
    if (scale == GSIG_MEL_SCALE_HTK)
        return HTK_CORNER * expm1(mel / HTK_GAIN);
    return mel < KNEE_MEL ? mel * KNEE_HZ / KNEE_MEL : KNEE_HZ * exp((mel - KNEE_MEL) * LOG_STEP);
}

static size_t bands_size(const mel_bank *bank)
{
    return (size_t)div_up(bank->matrix.rows, MEL_QUAD) * MEL_QUAD * sizeof(mel_band);
}

static void *host_weights(const mel_bank *bank)
{
    return (char *)bank->host + bands_size(bank);
}

static size_t weight_size(const mel_bank *bank)
{
    return bank->doubles ? sizeof(double) : sizeof(float);
}

static gsig_status make_bands(mel_bank *bank, int64_t rows, int64_t columns, bool doubles)
{
    *bank = (mel_bank){ .matrix = { .rows = (int)rows, .columns = (int)columns }, .doubles = doubles };
    bank->host = calloc(1, bands_size(bank));
    return bank->host ? GSIG_OK : fail_memory();
}

/* Gives each band, whose columns are known, a place among the weights. */
static gsig_status make_weights(mel_bank *bank)
{
    int32_t used = 0;
    for (mel_band *band = bank->host; band < bank->host + bank->matrix.rows; band++) {
        band->start = used;
        used += band->count;
    }
    bank->size = bands_size(bank) + (size_t)used * weight_size(bank);
    mel_band *whole = realloc(bank->host, bank->size);
    if (!whole)
        return fail_memory();
    bank->host = whole;
    return GSIG_OK;
}

static void set_weight(mel_bank *bank, int row, int column, double weight)
{
    const int at = bank->host[row].start + column - bank->host[row].first;
    if (bank->doubles)
        ((double *)host_weights(bank))[at] = weight;
    else
        ((float *)host_weights(bank))[at] = (float)weight;
}

/* Band m rises from edge m to edge m + 1, and falls to edge m + 2. */
static gsig_status place_edges(const gsig_mel_params *params, double rate, double *edges)
{
    const double top = params->fmax == GSIG_AUTO ? rate / 2 : params->fmax;
    const double low = gsig_hz_to_mel(params->scale, params->fmin), high = gsig_hz_to_mel(params->scale, top);
    for (int64_t i = 0; i < params->n_mels + 2; i++) {
        edges[i] = gsig_mel_to_hz(params->scale, low + (high - low) * (double)i / (double)(params->n_mels + 1));
        if (i && !(edges[i] > edges[i - 1]))
            return FAIL(GSIG_ERROR_INVALID, "fmin (%.15g Hz) leaves no room for bands below fmax (%.15g Hz)",
                        params->fmin, top);
    }
    return GSIG_OK;
}

/* `spacing` is the hertz from one bin to the next. */
static gsig_status draw_triangles(mel_bank *bank, const double *edges, double spacing, gsig_mel_norm norm)
{
    const double last = bank->matrix.columns - 1;
    for (int m = 0; m < bank->matrix.rows; m++) {
        const double first = floor(edges[m] / spacing) + 1, end = fmin(ceil(edges[m + 2] / spacing), last + 1);
        if (first < end)
            bank->host[m] = (mel_band){ .first = (int32_t)first, .count = (int32_t)(end - first) };
    }
    TRY(make_weights(bank));
    for (int m = 0; m < bank->matrix.rows; m++) {
        const double *e = edges + m, peak = norm == GSIG_MEL_NORM_SLANEY ? 2 / (e[2] - e[0]) : 1;
        for (int k = bank->host[m].first; k < bank->host[m].first + bank->host[m].count; k++) {
            const double rising = (k * spacing - e[0]) / (e[1] - e[0]), falling = (e[2] - k * spacing) / (e[2] - e[1]);
            set_weight(bank, m, k, peak * fmax(fmin(rising, falling), 0));
        }
    }
    return GSIG_OK;
}

gsig_status mel_bank_filters(mel_bank *bank, const gsig_mel_params *params, double rate, bool doubles)
{
    TRY(make_bands(bank, params->n_mels, params->nfft / 2 + 1, doubles));
    double *edges = calloc((size_t)bank->matrix.rows + 2, sizeof(double));
    gsig_status status = edges ? place_edges(params, rate, edges) : fail_memory();
    status = status ? status : draw_triangles(bank, edges, rate / (double)params->nfft, params->norm);
    free(edges);
    return status;
}

gsig_status mel_bank_dct(mel_bank *bank, const gsig_mel_params *params, bool doubles)
{
    if (params->n_mfcc > params->n_mels)
        return FAIL(GSIG_ERROR_INVALID, "n_mfcc (%" PRId64 ") is more than n_mels (%" PRId64 ")", params->n_mfcc,
                    params->n_mels);
    TRY(make_bands(bank, params->n_mfcc, params->n_mels, doubles));
    const int n = bank->matrix.columns;
    for (int i = 0; i < bank->matrix.rows; i++)
        bank->host[i].count = n;
    TRY(make_weights(bank));

    const double lifter = params->lifter;
    for (int i = 0; i < bank->matrix.rows; i++) {
        const double lift = lifter > DBL_EPSILON ? 1 + lifter / 2 * sin(M_PI * (i + 1) / lifter) : 1;
        const double gain = lift * (params->ortho ? sqrt((i ? 2.0 : 1.0) / n) : 2);
        for (int m = 0; m < n; m++)
            set_weight(bank, i, m, gain * cos(M_PI * i * (m + 0.5) / n));
    }
    return GSIG_OK;
}

gsig_status mel_bank_upload(mel_bank *bank, gsig_context *ctx)
{
    TRY(memory_from_host(ctx, bank->host, bank->size, &bank->memory));
    bank->matrix.bands = bank->memory;
    bank->matrix.weights = (char *)bank->memory + bands_size(bank);
    return GSIG_OK;
}

/* Lays out the quad of rows that starts at `bands`, among weights that are zero. */
static mel_strip pack_strip(const mel_bank *bank, const mel_band *bands, int32_t start, char *weights)
{
    const size_t size = weight_size(bank);
    mel_strip strip = { .start = start };
    for (int i = 0; i < MEL_QUAD; i++)
        strip.steps = MAX(strip.steps, (int32_t)div_up(bands[i].first % MEL_QUAD + bands[i].count, MEL_QUAD));
    const int latest = (int)div_up(bank->matrix.columns, MEL_QUAD) - strip.steps;
    for (int i = 0; i < MEL_QUAD; i++) {
        const char *from = (const char *)host_weights(bank) + (size_t)bands[i].start * size;
        strip.first[i] = (uint16_t)(MIN(bands[i].first / MEL_QUAD, latest) * MEL_QUAD);
        for (int k = 0, at = bands[i].first - strip.first[i]; k < bands[i].count; k++, at++, from += size)
            memcpy(weights + (size_t)((start + at / MEL_QUAD) * MEL_STEP + i * MEL_QUAD + at % MEL_QUAD) * size, from,
                   size);
    }
    return strip;
}

gsig_status mel_bank_pack(mel_bank *bank, gsig_context *ctx)
{
    const size_t count = (size_t)div_up(bank->matrix.rows, MEL_QUAD),
                 step_size = weight_size(bank) * MEL_QUAD * MEL_QUAD;
    mel_strip *strips = calloc(count, sizeof(mel_strip) + (size_t)div_up(bank->matrix.columns, MEL_QUAD) * step_size);
    if (!strips)
        return fail_memory();
    int32_t steps = 0;
    for (size_t s = 0; s < count; steps += strips[s++].steps)
        strips[s] = pack_strip(bank, bank->host + s * MEL_QUAD, steps, (char *)(strips + count));
    const gsig_status status =
        memory_from_host(ctx, strips, count * sizeof(mel_strip) + (size_t)steps * step_size, &bank->memory);
    free(strips);
    if (!status)
        bank->strips = (mel_strips){ bank->memory, (mel_strip *)bank->memory + count, bank->matrix.rows };
    return status;
}

gsig_status mel_bank_apply(const mel_bank *bank, gsig_context *ctx, const mel_law *law, const void *in, void *out,
                           int64_t items)
{
    const mel_map_job job = { bank->matrix, law ? *law : (mel_law){ .exponent = 1 }, bank->doubles, in, out, items };
    return context_check(ctx, CONTEXT_KERNELS(ctx, mel)->map(&job, ctx->queue));
}

void mel_bank_destroy(mel_bank *bank, gsig_context *ctx)
{
    free(bank->host);
    memory_free(ctx, MEMORY_DEVICE, bank->memory);
}

void mel_bank_expand(const mel_bank *bank, double *weights)
{
    const size_t columns = (size_t)bank->matrix.columns;
    for (const mel_band *band = bank->host; band < bank->host + bank->matrix.rows; band++, weights += columns) {
        memset(weights, 0, columns * sizeof(double));
        memcpy(weights + band->first, (double *)host_weights(bank) + band->start, (size_t)band->count * sizeof(double));
    }
}
