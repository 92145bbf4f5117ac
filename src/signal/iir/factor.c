#include "signal/iir/factor.h"
#include "core/table.h"
#include "signal/design/checks.h"
#include "signal/design/polynomial.h"
#include "signal/iir/all_pole.h"
#include "signal/iir/section.h"
#include "signal/iir/sos_order.h"

#include <gpusig/design.h>

#include <math.h>
#include <string.h>

/* How far the sections' response may be from the polynomials', as a share of its peak. The first leaves room for an
 * offset or a tone in the stopband that is far stronger than the output. */
#define NARROW_TOLERANCE 1e-10
#define WIDE_TOLERANCE   1e-12

/* The most that 1 / a may amplify the rounding of a state, for the state to be converted. */
#define NARROW_SENSITIVITY 1e10
#define WIDE_SENSITIVITY   1e7

#define EVEN_ANGLES 16

typedef struct ratio {
    const double *b, *a;
    int64_t n_b, n_a;
} ratio;

static bool is_candidate(const ratio *r)
{
    return r->b && r->a && r->n_b > 0 && r->n_a > 1 && MAX(r->n_b, r->n_a) - 1 <= (int64_t)IIR_MAX_STATES &&
           design_all_finite(r->b, r->n_b) && design_all_finite(r->a, r->n_a) && isnormal(r->b[0] / r->a[0]) &&
           r->a[r->n_a - 1] != 0;
}

static gsig_status find_sections(const ratio *r, factored *f)
{
    double zeros[2 * IIR_MAX_STATES], poles[2 * IIR_MAX_STATES];
    TRY(filter_roots(r->b, r->n_b, zeros));
    TRY(filter_roots(r->a, r->n_a, poles));
    TRY(gsig_zpk2sos(zeros, r->n_b - 1, poles, r->n_a - 1, r->b[0] / r->a[0], f->sos, &f->n_sections));
    return sos_order(f->sos, f->n_sections);
}

/* c[0] + c[1] / z + ..., for z on the unit circle. */
static double complex response_of(const double *c, int64_t n, double complex z)
{
    return poly_evaluate(c + n - 1, n, -1, conj(z)).value;
}

/* Compares the responses at even angles, and at and beside each pole, where an error in the pole shows most. Also
 * finds the least magnitude of `a` there. */
static bool responds_alike(const ratio *r, const factored *f, double tolerance, double *least)
{
    double angles[EVEN_ANGLES + 1 + 3 * IIR_MAX_SECTIONS], peak = 0, error = 0;
    int count = 0;
    for (; count <= EVEN_ANGLES; count++)
        angles[count] = M_PI * count / EVEN_ANGLES;
    for (int64_t k = 0; k < f->n_sections; k++) {
        section s;
        if (section_from_sos(&s, f->sos + 6 * k, k) || s.radius >= 1)
            return false;
        for (int side = -1; side <= 1; side++)
            angles[count++] = section_angle(&s, side);
    }
    while (count--) {
        const double complex z = CMPLX(cos(angles[count]), sin(angles[count]));
        const double complex bottom = response_of(r->a, r->n_a, z), wanted = response_of(r->b, r->n_b, z) / bottom;
        double complex found = 1;
        for (const double *row = f->sos; row < f->sos + 6 * f->n_sections; row += 6)
            found *= response_of(row, 3, z) / response_of(row + 3, 3, z);
        if (!isfinite(cabs(found - wanted)))
            return false;
        *least = fmin(*least, cabs(bottom));
        peak = fmax(peak, cabs(wanted));
        error = fmax(error, cabs(found - wanted));
    }
    return error <= tolerance * peak;
}

/* All that decides a factoring. */
typedef struct ratio_key {
    int64_t n_b, n_a, is_double;
    double b[IIR_MAX_STATES + 1], a[IIR_MAX_STATES + 1];
} ratio_key;

static gsig_status make_factors(gsig_context *ctx, const table_key *key, const void *user, device_table *table)
{
    (void)ctx, (void)user;
    const ratio_key *k = key->params;
    const ratio r = { k->b, k->a, k->n_b, k->n_a };
    factored f = { .n_sections = 0 };
    const gsig_status status = find_sections(&r, &f);
    if (status == GSIG_ERROR_MEMORY)
        return status;
    double least = INFINITY, size = 0;
    for (int64_t i = 0; i < r.n_a; i++)
        size += fabs(r.a[i]);
    if (status || !responds_alike(&r, &f, k->is_double ? WIDE_TOLERANCE : NARROW_TOLERANCE, &least))
        f.n_sections = 0;
    else if (r.n_b <= r.n_a && size <= least * (k->is_double ? WIDE_SENSITIVITY : NARROW_SENSITIVITY))
        factor_state(&f, (int)r.n_a - 1);
    return table_note(table, &f, sizeof(f));
}

gsig_status factor_filter(gsig_context *ctx, const double *b, int64_t n_b, const double *a, int64_t n_a,
                          gsig_dtype dtype, factored *f)
{
    f->n_sections = 0;
    f->takes_state = false;
    if (!is_candidate(&(ratio){ b, a, n_b, n_a }))
        return GSIG_OK;
    ratio_key key = { .n_b = n_b, .n_a = n_a, .is_double = dtype_is_double(dtype) };
    memcpy(key.b, b, (size_t)n_b * sizeof(double));
    memcpy(key.a, a, (size_t)n_a * sizeof(double));
    const device_table *table;
    TRY(table_acquire(ctx, make_factors, &(table_key){ .params = &key, .params_size = sizeof(key) }, NULL, &table));
    *f = *(const factored *)table->notes;
    table_release(ctx, table);
    return GSIG_OK;
}
