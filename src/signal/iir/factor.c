#include "signal/iir/factor.h"
#include "signal/design/checks.h"
#include "signal/design/polynomial.h"
#include "signal/iir/all_pole.h"
#include "signal/iir/section.h"
#include "signal/iir/sos_order.h"

#include <gpusig/design.h>

#include <math.h>

/* How far the sections' response may be from the polynomials', as a share of its peak. The first leaves room for an
 * offset or a tone in the stopband that is far stronger than the output. */
#define NARROW_TOLERANCE 1e-10
#define WIDE_TOLERANCE   1e-12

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

/* Compares the responses at even angles, and at and beside each pole, where an error in the pole shows most. */
static bool responds_alike(const ratio *r, const factored *f, double tolerance)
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
        const double complex wanted = response_of(r->b, r->n_b, z) / response_of(r->a, r->n_a, z);
        double complex found = 1;
        for (const double *row = f->sos; row < f->sos + 6 * f->n_sections; row += 6)
            found *= response_of(row, 3, z) / response_of(row + 3, 3, z);
        if (!isfinite(cabs(found - wanted)))
            return false;
        peak = fmax(peak, cabs(wanted));
        error = fmax(error, cabs(found - wanted));
    }
    return error <= tolerance * peak;
}

gsig_status factor_filter(const double *b, int64_t n_b, const double *a, int64_t n_a, gsig_dtype dtype, factored *f)
{
    const ratio r = { b, a, n_b, n_a };
    const gsig_status status = is_candidate(&r) ? find_sections(&r, f) : GSIG_ERROR_UNSUPPORTED;
    if (status || !responds_alike(&r, f, dtype_is_double(dtype) ? WIDE_TOLERANCE : NARROW_TOLERANCE))
        f->n_sections = 0;
    return status == GSIG_ERROR_MEMORY ? status : GSIG_OK;
}
