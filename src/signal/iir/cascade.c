#include "signal/iir/cascade.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The error allowed from truncating the filter's memory, relative to the signal: about one rounding of the output. */
#define NARROW_TOLERANCE 5e-8
#define WIDE_TOLERANCE   1e-16

static int64_t count_jobs(const cascade *c)
{
    return div_up(c->n_sections, IIR_MAX_SECTIONS);
}

static double scale_of(const cascade *c, int64_t index)
{
    return c->wide || index < 0 ? 1 : c->scales[index];
}

gsig_status cascade_plan(cascade *c, const double *sos, int64_t n_sections, const gsig_format *format)
{
    if (!sos)
        return FAIL(GSIG_ERROR_INVALID, "sos is NULL");
    if (n_sections < 1 || n_sections > CASCADE_MAX_SECTIONS)
        return FAIL(GSIG_ERROR_INVALID, "there are %" PRId64 " sections; the range is 1 to %d", n_sections,
                    CASCADE_MAX_SECTIONS);
    c->n_sections = n_sections;
    c->lanes = format->channels * dtype_parts(format->dtype);
    c->sos = malloc((size_t)n_sections * 6 * sizeof(double));
    c->sections = malloc((size_t)n_sections * sizeof(section));
    c->jobs = calloc((size_t)count_jobs(c), sizeof(iir_job));
    if (!c->sos || !c->sections || !c->jobs)
        return fail_memory();
    memcpy(c->sos, sos, (size_t)n_sections * 6 * sizeof(double));
    for (int64_t k = 0; k < n_sections; k++)
        TRY(section_from_sos(&c->sections[k], sos + 6 * k, k));

    c->wide = dtype_is_double(format->dtype) || count_jobs(c) > 1 ||
              sections_condition(c->sections, (int)n_sections, c->scales) > MAX_NARROW_CONDITION;
    for (int64_t k = 0; k < n_sections; k++) {
        const double factor = scale_of(c, k) / scale_of(c, k - 1);
        c->sections[k].gain *= factor;
        c->sections[k].b1 *= factor;
        c->sections[k].b2 *= factor;
    }
    return GSIG_OK;
}

/* Solves s = A s + B x for each section in turn. False if that has no solution. */
static bool steady_state(const cascade *c, double *unit)
{
    double x = 1;
    for (int64_t k = 0; k < c->n_sections; k++) {
        const section *s = &c->sections[k];
        const double determinant = (1 - s->alpha) * (1 - s->beta) - s->cross;
        const double s1 = x * ((1 - s->beta) * s->b1 + s->b2) / determinant;
        const double s2 = x * (s->cross * s->b1 + (1 - s->alpha) * s->b2) / determinant;
        if (!isfinite(s1) || !isfinite(s2))
            return false;
        if (unit) {
            unit[2 * k] = s1;
            unit[2 * k + 1] = s2;
        }
        x = s1 + s->gain * x;
    }
    return true;
}

gsig_status cascade_check_steady(const cascade *c)
{
    return steady_state(c, NULL) ? GSIG_OK
                                 : FAIL(GSIG_ERROR_INVALID, "the filter has a pole at 0 Hz, and so no steady state");
}

/* Offsets in one block of doubles, which starts with the sections' tables. */
typedef struct table_layout {
    int64_t narrow;           /* the same tables as floats */
    int64_t unit;             /* the steady state */
    int64_t leaps, leap_size; /* each job's leap */
} table_layout;

static table_layout layout_of(int64_t n_sections)
{
    const int64_t narrow = n_sections * IIR_TABLE, unit = narrow + narrow / 2, most = MIN(n_sections, IIR_MAX_SECTIONS);
    return (table_layout){ narrow, unit, unit + 2 * n_sections, 4 * most * most };
}

/* The key is the tolerance and the sections. The notes are each job's `memory`. */
static gsig_status make_tables(gsig_context *ctx, const table_key *key, const void *user, device_table *table)
{
    const cascade *c = user;
    const table_layout at = layout_of(c->n_sections);
    const size_t size = (size_t)(at.leaps + count_jobs(c) * at.leap_size) * sizeof(double);
    const size_t notes_size = (size_t)count_jobs(c) * sizeof(int64_t);
    double *host = calloc(1, size + notes_size);
    if (!host)
        return fail_memory();
    int64_t *memories = (int64_t *)((char *)host + size);

    for (int64_t k = 0; k < c->n_sections; k++)
        section_table(&c->sections[k], host + k * IIR_TABLE);
    for (int64_t i = 0; i < at.narrow; i++)
        memcpy((char *)(host + at.narrow) + i * (int64_t)sizeof(float), &(float){ (float)host[i] }, sizeof(float));
    steady_state(c, host + at.unit);
    for (int64_t j = 0, first = 0; first < c->n_sections; j++, first += IIR_MAX_SECTIONS) {
        const int count = (int)MIN(c->n_sections - first, IIR_MAX_SECTIONS);
        sections_leap(c->sections + first, count, host + at.leaps + j * at.leap_size);
        memories[j] = sections_memory(c->sections + first, count, *(const double *)key->params);
    }
    gsig_status status = table_upload(ctx, table, host, size);
    status = status ? status : table_note(table, memories, notes_size);
    free(host);
    return status;
}

static gsig_status start_jobs(cascade *c, double tolerance)
{
    const int64_t n = c->n_sections;
    const table_key key = { &tolerance, sizeof(tolerance), c->sections, (size_t)n * sizeof(section) };
    TRY(table_acquire(c->ctx, make_tables, &key, c, &c->tables));
    const table_layout at = layout_of(n);
    const double *device = c->tables->data;
    c->unit = steady_state(c, NULL) ? device + at.unit : NULL;
    for (int64_t j = 0, first = 0; first < n; j++, first += IIR_MAX_SECTIONS)
        c->jobs[j] = (iir_job){ .sections = (int)MIN(n - first, IIR_MAX_SECTIONS),
                                .memory = ((const int64_t *)c->tables->notes)[j],
                                .tables = device + first * IIR_TABLE,
                                .narrow = (const float *)(device + at.narrow),
                                .leap = device + at.leaps + j * at.leap_size,
                                .state = c->state + 2 * first,
                                .state_pitch = 2 * n,
                                .ends = c->ends };
    return GSIG_OK;
}

static size_t state_size(const cascade *c)
{
    return (size_t)(c->lanes * c->n_sections) * 2 * sizeof(double);
}

gsig_status cascade_start(cascade *c, gsig_context *ctx, const gsig_format *format)
{
    c->ctx = ctx;
    const size_t ends = (size_t)MIN(c->n_sections, IIR_MAX_SECTIONS) * 2 * IIR_MAX_ENDS * sizeof(double);
    void *state;
    TRY(memory_alloc(ctx, MEMORY_DEVICE, ends, &c->ends));
    TRY(memory_alloc(ctx, MEMORY_DEVICE, state_size(c), &state));
    c->state = state;

    const gsig_dtype between = dtype_floating(true, dtype_is_complex(format->dtype));
    c->relay_frames = count_jobs(c) > 1 ? slice_frames(ctx, (size_t)c->lanes * sizeof(double)) : INT64_MAX;
    for (int i = 0; i < MIN(count_jobs(c) - 1, 2); i++)
        TRY(signal_alloc(ctx, between, format->channels, c->relay_frames, &c->relay[i]));
    return start_jobs(c, dtype_is_double(format->dtype) || count_jobs(c) > 1 ? WIDE_TOLERANCE : NARROW_TOLERANCE);
}

void cascade_destroy(cascade *c)
{
    void *const memory[] = { c->ends, c->state, c->relay[0].data, c->relay[1].data };
    for (int i = 0; i < COUNT(memory); i++)
        memory_free(c->ctx, MEMORY_DEVICE, memory[i]);
    table_release(c->ctx, c->tables);
    free(c->sos);
    free(c->sections);
    free(c->jobs);
}

double cascade_work(const cascade *c)
{
    return c->lanes * (1.2e-9 + 0.4e-9 * (double)c->n_sections);
}

void cascade_respond(const cascade *c, double rate, tone *t)
{
    const double complex z = cexp(2 * M_PI * I * t->hz / rate);
    for (int64_t k = 0; k < c->n_sections; k++) {
        t->gain *= section_at(&c->sections[k], z);
        t->delay += section_delay(&c->sections[k], z) / rate;
    }
}

gsig_status cascade_reset(cascade *c)
{
    return c->ctx->backend->zero(c->ctx->queue, c->state, state_size(c));
}

gsig_status cascade_settle(cascade *c, kernel_signal level)
{
    const iir_steady_job job = { .in = level, .unit = c->unit, .state = c->state, .states = 2 * c->n_sections };
    return context_check(c->ctx, CONTEXT_KERNELS(c->ctx, iir)->steady(&job, c->ctx->queue));
}

void cascade_widen_start(cascade *c)
{
    c->wide_frames = c->wide ? 0 : iir_round_up(c->jobs[0].memory, IIR_RUN);
}

gsig_status cascade_run(cascade *c, kernel_signal in, kernel_signal out, int64_t frames)
{
    for (int64_t done = 0, count; done < frames; done += count) {
        count = MIN(frames - done, c->wide_frames ? c->wide_frames : c->relay_frames);
        for (int64_t j = 0; j < count_jobs(c); j++) {
            iir_job *job = &c->jobs[j];
            job->in = j ? c->relay[(j - 1) % 2] : signal_from(in, done);
            job->out = j < count_jobs(c) - 1 ? c->relay[j % 2] : signal_from(out, done);
            job->frames = count;
            job->wide = c->wide || c->wide_frames;
            TRY(context_check(c->ctx, CONTEXT_KERNELS(c->ctx, iir)->run(job, c->ctx->queue)));
        }
        c->wide_frames = MAX(c->wide_frames - count, 0);
    }
    return GSIG_OK;
}

/* With z for SciPy's state, s1 = z1 and s2 = z2 + beta z1. */
gsig_status cascade_set_state(cascade *c, double *state)
{
    for (int64_t i = 0; i < c->lanes * c->n_sections; i++) {
        double *z = state + 2 * i;
        z[1] = fma(c->sections[i % c->n_sections].beta, z[0], z[1]) * scale_of(c, i % c->n_sections);
        z[0] *= scale_of(c, i % c->n_sections);
    }
    return memory_upload(c->ctx, c->state, state, state_size(c));
}

gsig_status cascade_get_state(cascade *c, double *state)
{
    TRY(c->ctx->backend->copy(c->ctx->queue, state, c->state, state_size(c)));
    TRY(c->ctx->backend->stream_sync(c->ctx->queue));
    for (int64_t i = 0; i < c->lanes * c->n_sections; i++) {
        double *s = state + 2 * i;
        s[1] = fma(-c->sections[i % c->n_sections].beta, s[0], s[1]) / scale_of(c, i % c->n_sections);
        s[0] /= scale_of(c, i % c->n_sections);
    }
    return GSIG_OK;
}
