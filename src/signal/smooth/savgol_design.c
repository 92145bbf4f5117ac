/* The coefficients of the Savitzky-Golay filter. */
#include "core/common.h"
#include "signal/smooth/savgol.h"

#include <inttypes.h>
#include <math.h>

#define MAX_TERMS (GSIG_MAX_POLYORDER + 1)

/* With t from the window's middle, t q[k] = links[k + 1] q[k + 1] + links[k] q[k - 1]. The recurrence loses digits when
 * the order nears the window's length, so it runs in long double. */
typedef struct gram {
    int terms;
    long double length, links[MAX_TERMS];
} gram;

static gram gram_of(const gsig_savgol_params *p)
{
    gram g = { .terms = (int)p->polyorder + 1, .length = (long double)p->window_length };
    for (int k = 1; k < g.terms; k++)
        g.links[k] = k * sqrtl((g.length * g.length - k * k) / (4 * k * k - 1)) / 2;
    return g;
}

/* Each polynomial's derivative of order `deriv`, at `pos` samples from the window's first. */
static void gram_at(const gram *g, double pos, int64_t deriv, long double q[MAX_TERMS])
{
    const long double t = pos - (g->length - 1) / 2;
    for (int k = 0; k < g->terms; k++)
        q[k] = 0;
    for (int d = 0; d <= deriv && deriv < g->terms; d++) {
        long double lower = q[0]; /* q[k - 1]'s derivative of order d - 1 */
        q[0] = d ? 0 : 1 / sqrtl(g->length);
        for (int k = 1; k < g->terms; k++) {
            const long double next =
                (t * q[k - 1] + d * lower - (k > 1 ? g->links[k - 1] * q[k - 2] : 0)) / g->links[k];
            lower = q[k];
            q[k] = next;
        }
    }
}

static double derivative_scale(const gsig_savgol_params *p)
{
    return p->deriv > p->polyorder ? 0 : pow(p->delta, (double)-p->deriv);
}

gsig_status savgol_check(const gsig_savgol_params *p)
{
    if (p->window_length < 1 || p->window_length > GSIG_MAX_NEIGHBOURS)
        return FAIL(GSIG_ERROR_INVALID, "window_length is %" PRId64 "; the range is 1 to %d", p->window_length,
                    GSIG_MAX_NEIGHBOURS);
    if (p->polyorder < 0 || p->polyorder > GSIG_MAX_POLYORDER || p->polyorder >= p->window_length)
        return FAIL(GSIG_ERROR_INVALID,
                    "polyorder is %" PRId64 "; for a window_length of %" PRId64 " the range is 0 to %" PRId64,
                    p->polyorder, p->window_length, MIN(p->window_length - 1, GSIG_MAX_POLYORDER));
    if (p->deriv < 0)
        return FAIL(GSIG_ERROR_INVALID, "deriv is %" PRId64 "; the least is 0", p->deriv);
    if (!isfinite(p->delta) || !isfinite(derivative_scale(p)))
        return FAIL(GSIG_ERROR_INVALID, "delta cannot be %g", p->delta);
    return GSIG_OK;
}

void savgol_fitting(const gsig_savgol_params *p, double *weights)
{
    const gram g = gram_of(p);
    long double q[MAX_TERMS] = { 0 };
    for (int64_t i = 0; i < p->window_length; i++) {
        gram_at(&g, (double)i, 0, q);
        for (int k = 0; k < g.terms; k++)
            weights[k * p->window_length + i] = (double)q[k];
    }
}

void savgol_evaluating(const gsig_savgol_params *p, double pos, double *weights)
{
    const gram g = gram_of(p);
    long double q[MAX_TERMS] = { 0 };
    gram_at(&g, pos, p->deriv, q);
    for (int k = 0; k < g.terms; k++)
        weights[k] = (double)q[k] * derivative_scale(p);
}

gsig_status gsig_savgol_coeffs(const gsig_savgol_params *params, double pos, double *taps)
{
    gsig_savgol_params p = GSIG_SAVGOL_PARAMS();
    TRY(params_import(&p, params, "gsig_savgol_params"));
    if (savgol_check(&p))
        return FAIL(GSIG_ERROR_INVALID, "savgol_coeffs: %s", gsig_last_error());
    pos = pos == GSIG_AUTO ? (double)(p.window_length - 1) / 2 : pos;
    if (!(pos >= 0 && pos < (double)p.window_length))
        return FAIL(GSIG_ERROR_INVALID, "savgol_coeffs: pos is %g, outside a window of %" PRId64, pos, p.window_length);
    if (!taps)
        return FAIL(GSIG_ERROR_INVALID, "savgol_coeffs: taps is NULL");

    const gram g = gram_of(&p);
    long double wanted[MAX_TERMS] = { 0 }, q[MAX_TERMS] = { 0 };
    gram_at(&g, pos, p.deriv, wanted);
    for (int64_t i = 0; i < p.window_length; i++) {
        long double sum = 0;
        gram_at(&g, (double)i, 0, q);
        for (int k = 0; k < g.terms; k++)
            sum += wanted[k] * q[k];
        taps[p.window_length - 1 - i] = (double)sum * derivative_scale(&p);
    }
    return GSIG_OK;
}
