#include "signal/fir/taps.h"
#include "core/complex.h"

#include <gpusig/fir.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define STRETCH 256 /* taps that share one table of phase rotations */

gsig_status taps_copy(const double *values, int64_t count, const char *name, double **copy)
{
    if (!values || count < 1)
        return FAIL(GSIG_ERROR_INVALID, "%s is NULL or empty", name);
    if (count > 2 * (int64_t)GSIG_MAX_TAPS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s has %" PRId64 " values, which is too many", name, count);
    *copy = malloc((size_t)count * sizeof(double));
    if (!*copy)
        return fail_memory();
    for (int64_t i = 0; i < count; i++)
        if (!isfinite((*copy)[i] = values[i]))
            return FAIL(GSIG_ERROR_INVALID, "%s[%" PRId64 "] is not finite", name, i);
    return GSIG_OK;
}

static double complex turned(double turns)
{
    return cexp(-2 * M_PI * I * (turns - round(turns)));
}

void taps_respond(const taps_view *view, tone *t)
{
    const double turns = t->hz / view->rate;
    double complex table[STRETCH], sum = 0, moment = 0;
    for (int k = 0; k < MIN(view->count, STRETCH); k++)
        table[k] = turned(turns * k);

    for (int64_t first = 0; first < view->count; first += STRETCH) {
        double complex part = 0, part_moment = 0;
        for (int k = 0; k < MIN(view->count - first, STRETCH); k++) {
            const double *tap = view->taps + (first + k) * view->stride;
            const double complex term = view->is_complex ? CMPLX(tap[0], tap[1]) * table[k] : *tap * table[k];
            part += term;
            part_moment += k * term;
        }
        const double lag = (double)first - view->centre;
        const double complex turn = turned(turns * lag);
        sum += turn * part;
        moment += turn * (part_moment + lag * part);
    }
    t->gain *= sum;
    t->delay += sum == 0 ? 0 : creal(moment / sum) / view->rate;
}
