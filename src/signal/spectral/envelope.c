/* The envelope of a band, and the residual outside the band. Time is the last axis throughout. */
#include "signal/op/compose.h"

#include <gpusig/hilbert.h>
#include <gpusig/resample.h>

#include <inttypes.h>

/* The spectrum of `n` frames, divided by n. A real signal's spectrum holds only the bins up to n / 2, and the others
 * count as zero. */
typedef struct spectrum {
    gsig_array *bins;
    int64_t n;
    bool real;
} spectrum;

/* A view of those bins in [low, high) that are held. Negative bins count from n; the range does not cross 0. */
static gsig_status bins_between(const spectrum *s, int64_t low, int64_t high, gsig_array **view)
{
    const int64_t held = s->real ? s->n / 2 + 1 : s->n, turn = low < 0 ? s->n : 0;
    const int64_t first = MIN(low + turn, held), end = MIN(MAX(low, high) + turn, held);
    return gsig_array_slice(s->bins, -1, first, end - first, 1, view);
}

static gsig_status clear_bins(const spectrum *s, int64_t low, int64_t high)
{
    gsig_array *view;
    TRY(bins_between(s, low, MIN(high, 0), &view));
    TRY(gsig_array_assign(view, gsig_int(0)));
    TRY(bins_between(s, MAX(low, 0), high, &view));
    return gsig_array_assign(view, gsig_int(0));
}

/* The band is moved down to begin at 0 Hz, which changes no magnitude. A real signal's positive bins stand for two. */
static gsig_status make_envelope(const spectrum *s, const gsig_envelope_params *p, gsig_array **envelope)
{
    const int64_t low = p->bp_in[0], high = low + MIN(p->bp_in[1] - low, p->n_out);
    const int64_t edges[] = { low, MIN(MAX(low, 0), high), MIN(MAX(low, 1), high), high };
    strided shape = s->bins->view;
    shape.shape[shape.ndim - 1] = p->n_out;
    gsig_array *band, *from, *to;
    TRY(gsig_array_zeros(s->bins->ctx, shape.dtype, shape.ndim, shape.shape, &band));
    for (int i = 0; i < 3; i++) {
        TRY(bins_between(s, edges[i], edges[i + 1], &from));
        TRY(gsig_array_slice(band, -1, edges[i] - low, from->view.shape[shape.ndim - 1], 1, &to));
        TRY(gsig_multiply(gsig_of(from), gsig_int(s->real && i == 2 ? 2 : 1), to, NULL));
    }
    TRY(array_transform(band, false, true, p->n_out, &band));
    TRY(gsig_abs(band, NULL, envelope));
    return p->squared ? gsig_square(*envelope, *envelope, NULL) : GSIG_OK;
}

/* Overwrites the spectrum. */
static gsig_status make_residual(const spectrum *s, const gsig_envelope_params *p, gsig_array **residual)
{
    TRY(clear_bins(s, p->bp_in[0], p->residual == GSIG_RESIDUAL_ALL ? p->bp_in[1] : (s->n + 1) / 2));
    TRY(array_transform(s->bins, s->real, true, s->n, residual));
    if (p->n_out == s->n)
        return gsig_array_contiguous(*residual, residual);
    return gsig_resample(*residual, &GSIG_RESAMPLE_PARAMS(.num = p->n_out, .axis = -1), residual);
}

static gsig_status settle(gsig_envelope_params *p, int64_t n)
{
    const int64_t ends[] = { -(n / 2), (n + 1) / 2 };
    for (int i = 0; i < 2; i++)
        p->bp_in[i] = p->bp_in[i] == GSIG_OPEN_END ? ends[i] : p->bp_in[i];
    if (p->bp_in[0] < ends[0] || p->bp_in[0] >= p->bp_in[1] || p->bp_in[1] > ends[1])
        return FAIL(GSIG_ERROR_INVALID,
                    "envelope: bp_in is %" PRId64 " to %" PRId64 "; for %" PRId64
                    " frames it must rise, within %" PRId64 " to %" PRId64,
                    p->bp_in[0], p->bp_in[1], n, ends[0], ends[1]);
    p->n_out = p->n_out == GSIG_AUTO ? n : p->n_out;
    if (p->n_out < 1)
        return FAIL(GSIG_ERROR_INVALID, "envelope: n_out is %" PRId64 "; the least is 1", p->n_out);
    if ((unsigned)p->residual > GSIG_RESIDUAL_ALL)
        return FAIL(GSIG_ERROR_INVALID, "envelope: there is no residual %d", p->residual);
    return GSIG_OK;
}

/* `results` are the envelope, and if `count` is 2 the residual. */
static gsig_status run(const gsig_array *x, const gsig_envelope_params *params, gsig_array **results, int count)
{
    TRY(array_given(x));
    gsig_envelope_params p = GSIG_ENVELOPE_PARAMS();
    gsig_array *rows;
    TRY(params_import(&p, params, "gsig_envelope_params"));
    TRY(samples_along(x, p.axis, &rows));
    spectrum s = { .n = array_length(rows), .real = !dtype_is_complex(x->view.dtype) };
    TRY(settle(&p, s.n));
    TRY((s.real ? gsig_rfft : gsig_fft)(rows, &GSIG_FFT_PARAMS(.norm = GSIG_NORM_FORWARD), &s.bins));
    for (int i = 0; i < count; i++) {
        TRY((i ? make_residual : make_envelope)(&s, &p, &rows));
        TRY(gsig_array_moveaxis(rows, -1, p.axis, &results[i]));
    }
    return GSIG_OK;
}

gsig_status gsig_envelope(const gsig_array *x, const gsig_envelope_params *params, gsig_array **envelope,
                          gsig_array **residual)
{
    gsig_array *results[2] = { 0 };
    const gsig_scope scope = array_scope(x);
    return scope_finish_two(scope, run(x, params, results, residual ? 2 : 1), results, envelope, residual);
}
