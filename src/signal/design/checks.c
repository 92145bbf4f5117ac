#include "signal/design/checks.h"

#include <math.h>

static int64_t count_finite(const double *values, int64_t n)
{
    int64_t i = 0;
    while (i < n && isfinite(values[i]))
        i++;
    return i;
}

bool design_all_finite(const double *values, int64_t n)
{
    return count_finite(values, n) == n;
}

bool design_is_stable(const double section[6])
{
    return section[5] < 1 && fabs(section[4]) - 1 < section[5];
}

gsig_status design_check_positive(const char *name, double value)
{
    if (!isfinite(value) || value <= 0)
        return FAIL(GSIG_ERROR_INVALID, "%s must be finite and above 0, not %g", name, value);
    return GSIG_OK;
}

gsig_status design_check_finite(const char *name, const double *values, int64_t n)
{
    if (!values)
        return n ? FAIL(GSIG_ERROR_INVALID, "%s is NULL", name) : GSIG_OK;
    const int64_t i = count_finite(values, n);
    if (i < n)
        return FAIL(GSIG_ERROR_INVALID, "%s[%lld] must be finite, not %g", name, (long long)i, values[i]);
    return GSIG_OK;
}

gsig_status design_check_edge(const char *name, double freq, double rate)
{
    TRY(design_check_positive("rate", rate));
    TRY(design_check_positive(name, freq));
    if (freq >= rate / 2)
        return FAIL(GSIG_ERROR_INVALID, "%s is %.12g, and must be below the Nyquist frequency, %.12g", name, freq,
                    rate / 2);
    return GSIG_OK;
}

gsig_status design_check_rising(const char *name, const double *freqs, int64_t n, double rate)
{
    TRY(design_check_positive("rate", rate));
    TRY(design_check_finite(name, freqs, n));
    for (int64_t i = 0; i < n; i++) {
        if (freqs[i] < 0 || freqs[i] > rate / 2)
            return FAIL(GSIG_ERROR_INVALID, "%s[%lld] is %.12g, and must be from 0 to the Nyquist frequency, %.12g",
                        name, (long long)i, freqs[i], rate / 2);
        if (i && freqs[i] < freqs[i - 1])
            return FAIL(GSIG_ERROR_INVALID, "%s must rise, but %.12g follows %.12g", name, freqs[i], freqs[i - 1]);
    }
    return GSIG_OK;
}

gsig_status design_check_bands(const double *edges, const double *weights, int64_t n_bands, double rate)
{
    TRY(design_check_count("n_bands", n_bands, 1, DESIGN_MAX_COUNT));
    TRY(design_check_rising("edges", edges, 2 * n_bands, rate));
    for (int64_t i = 0; weights && i < n_bands; i++)
        if (!isfinite(weights[i]) || weights[i] < 0)
            return FAIL(GSIG_ERROR_INVALID, "weights[%lld] must be finite and not negative, not %g", (long long)i,
                        weights[i]);
    return GSIG_OK;
}

gsig_status design_check_symmetry(int64_t n_taps, bool antisymmetric, double gain_at_zero, double gain_at_nyquist)
{
    if (antisymmetric && gain_at_zero != 0)
        return FAIL(GSIG_ERROR_INVALID,
                    "gains: antisymmetric taps have no gain at frequency 0, so the gain there cannot be %g",
                    gain_at_zero);
    if (n_taps % 2 == antisymmetric && gain_at_nyquist != 0)
        return FAIL(GSIG_ERROR_INVALID, "n_taps must be %s to pass the Nyquist frequency, not %lld",
                    antisymmetric ? "even" : "odd", (long long)n_taps);
    return GSIG_OK;
}

gsig_status design_check_tf(const double *b, int64_t n_b, const double *a, int64_t n_a)
{
    TRY(design_check_count("n_b", n_b, 1, DESIGN_MAX_COUNT));
    TRY(design_check_count("n_a", n_a, 1, DESIGN_MAX_COUNT));
    REQUIRE(a);
    TRY(design_check_finite("b", b, n_b));
    TRY(design_check_finite("a", a, n_a));
    return a[0] == 0 ? FAIL(GSIG_ERROR_INVALID, "a[0] must not be 0") : GSIG_OK;
}

gsig_status design_check_sos(const double *sos, int64_t n_sections)
{
    TRY(design_check_count("n_sections", n_sections, 1, DESIGN_MAX_COUNT));
    REQUIRE(sos);
    TRY(design_check_finite("sos", sos, 6 * n_sections));
    for (int64_t i = 0; i < n_sections; i++)
        if (sos[6 * i + 3] == 0)
            return FAIL(GSIG_ERROR_INVALID, "sos: a0 of section %lld must not be 0", (long long)i);
    return GSIG_OK;
}

gsig_status design_check_result(const char *name, const double *values, int64_t n)
{
    if (!design_all_finite(values, n))
        return FAIL(GSIG_ERROR_INVALID, "%s would overflow a double", name);
    return GSIG_OK;
}
