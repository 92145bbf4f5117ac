/* Converts polynomials and sections to the other forms of a filter. */
#include "signal/design/checks.h"
#include "signal/design/polynomial.h"

#include <stdlib.h>
#include <string.h>

/* Counts the zeros that `b` starts with, never including its last coefficient. */
static int64_t leading_zeros(const double *b, int64_t n_b)
{
    int64_t count = 0;
    while (count < n_b - 1 && b[count] == 0)
        count++;
    return count;
}

gsig_status gsig_tf2zpk(const double *b, int64_t n_b, const double *a, int64_t n_a, double *zeros, int64_t *n_zeros,
                        double *poles, double *gain)
{
    TRY(design_check_tf(b, n_b, a, n_a));
    REQUIRE(n_zeros);
    REQUIRE(gain);
    const int64_t delay = leading_zeros(b, n_b);
    *n_zeros = n_b - delay - 1;
    *gain = b[delay] / a[0];
    if (*n_zeros) {
        REQUIRE(zeros);
        TRY(gsig_roots(b + delay, n_b - delay, zeros));
    }
    if (n_a > 1) {
        REQUIRE(poles);
        TRY(gsig_roots(a, n_a, poles));
    }
    return design_check_result("gain", gain, 1);
}

/* Each sample of delay takes the place of a zero at the origin. */
static void delay_sections(double *sos, int64_t n_sections, int64_t delay)
{
    for (double *b = sos; b < sos + 6 * n_sections; b += 6) {
        for (; delay && b[2] == 0; delay--) {
            memmove(b + 1, b, 2 * sizeof(*b));
            b[0] = 0;
        }
    }
}

gsig_status gsig_tf2sos(const double *b, int64_t n_b, const double *a, int64_t n_a, double *sos, int64_t *n_sections)
{
    TRY(design_check_tf(b, n_b, a, n_a));
    double *zeros = calloc(2 * (n_b + n_a), sizeof(*zeros));
    if (!zeros)
        return fail_memory();

    double *poles = zeros + 2 * n_b, gain;
    int64_t n_zeros;
    gsig_status status = gsig_tf2zpk(b, n_b, a, n_a, zeros, &n_zeros, poles, &gain);
    if (!status)
        status = gsig_zpk2sos(zeros, n_b - 1, poles, n_a - 1, gain, sos, n_sections);
    if (!status)
        delay_sections(sos, *n_sections, n_b - 1 - n_zeros);
    free(zeros);
    return status;
}

gsig_status gsig_sos2tf(const double *sos, int64_t n_sections, double *b, double *a)
{
    TRY(design_check_sos(sos, n_sections));
    REQUIRE(b);
    REQUIRE(a);
    b[0] = a[0] = 1;
    for (int64_t i = 0; i < n_sections; i++) {
        poly_multiply(b, 2 * i + 1, sos + 6 * i, 3);
        poly_multiply(a, 2 * i + 1, sos + 6 * i + 3, 3);
    }
    TRY(design_check_result("b", b, 2 * n_sections + 1));
    return design_check_result("a", a, 2 * n_sections + 1);
}

gsig_status gsig_sos2zpk(const double *sos, int64_t n_sections, double *zeros, int64_t *n_zeros, double *poles,
                         double *gain)
{
    TRY(design_check_sos(sos, n_sections));
    REQUIRE(zeros);
    REQUIRE(n_zeros);
    REQUIRE(poles);
    REQUIRE(gain);
    *n_zeros = 0;
    *gain = 1;
    for (int64_t i = 0; i < n_sections; i++) {
        int64_t count;
        double factor;
        TRY(gsig_tf2zpk(sos + 6 * i, 3, sos + 6 * i + 3, 3, zeros + 2 * *n_zeros, &count, poles + 4 * i, &factor));
        *n_zeros += count;
        *gain *= factor;
    }
    return design_check_result("gain", gain, 1);
}
