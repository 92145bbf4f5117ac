/* The state of a transposed direct form after an endless input of 1. */
#include "signal/design/checks.h"
#include "signal/design/polynomial.h"

/* Near a pole or zero at 1, a plain sum would be all rounding. */
static double sum_of(const double *c, int64_t n)
{
    return creal(poly_evaluate(c, n, 1, 1).value);
}

/* Scales `level` from the filter's input to its output. False if there is a pole at 1. */
static bool settle(const double *b, int64_t n_b, const double *a, int64_t n_a, double *level, double *zi)
{
    const double denominator = sum_of(a, n_a);
    if (denominator == 0)
        return false;
    const double in = *level, out = in * (sum_of(b, n_b) / denominator);
    double state = 0;
    for (int64_t i = MAX(n_b, n_a) - 1; i > 0; i--) {
        state += (i < n_b ? b[i] * in : 0) - (i < n_a ? a[i] * out : 0);
        zi[i - 1] = state / a[0];
    }
    *level = out;
    return true;
}

gsig_status gsig_sosfilt_zi(const double *sos, int64_t n_sections, double *zi)
{
    TRY(design_check_sos(sos, n_sections));
    REQUIRE(zi);
    double level = 1;
    for (int64_t i = 0; i < n_sections; i++)
        if (!settle(sos + 6 * i, 3, sos + 6 * i + 3, 3, &level, zi + 2 * i))
            return FAIL(GSIG_ERROR_INVALID, "sos: section %lld has a pole at 1, so a step never settles", (long long)i);
    return design_check_result("zi", zi, 2 * n_sections);
}

gsig_status gsig_lfilter_zi(const double *b, int64_t n_b, const double *a, int64_t n_a, double *zi)
{
    TRY(design_check_tf(b, n_b, a, n_a));
    if (n_b == 1 && n_a == 1)
        return GSIG_OK;
    REQUIRE(zi);
    double level = 1;
    if (!settle(b, n_b, a, n_a, &level, zi))
        return FAIL(GSIG_ERROR_INVALID, "a has a pole at 1, so a step never settles");
    return design_check_result("zi", zi, MAX(n_b, n_a) - 1);
}
