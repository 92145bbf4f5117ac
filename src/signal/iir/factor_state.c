/* Converting between the state of b / a and that of its sections.
 *
 * As polynomials in 1 / z, the output from a state with no more input is state / a. So the direct form's state is the
 * sum of each section's state times the denominators before that section and the numerators after it. */
#include "core/complex.h"
#include "signal/design/polynomial.h"
#include "signal/iir/factor.h"
#include "signal/iir/section.h"

#include <math.h>

/* Where later sections nearly cancel a pole, a state can need large values that cancel too. */
#define MAX_LOSS 1e4

static double gain_after(const section *s, int64_t from, int count, double complex z)
{
    double gain = 1;
    for (int64_t k = from; k < count; k++)
        gain *= section_gain(&s[k], z);
    return gain;
}

/* The worst ratio, over all poles, of the later sections' peak gain to their gain at that pole. */
static double cancellation_loss(const factored *f)
{
    const int count = (int)f->n_sections;
    section s[IIR_MAX_SECTIONS] = { 0 };
    double peaks[IIR_MAX_SECTIONS], unused[IIR_MAX_SECTIONS], worst = 0;
    for (int64_t k = 0; k < count; k++)
        if (section_from_sos(&s[k], f->sos + 6 * k, k))
            return INFINITY;
    sections_peak_gains(s, count, 1, unused, peaks);
    for (int64_t k = 0; k < count; k++) {
        const double complex first = CMPLX(s[k].beta, sqrt(fmax(-s[k].cross, 0)));
        worst = fmax(worst, peaks[k] / gain_after(s, k + 1, count, first));
        if (s[k].alpha != s[k].beta && f->sos[6 * k + 5] != 0)
            worst = fmax(worst, peaks[k] / gain_after(s, k + 1, count, s[k].alpha));
    }
    return worst;
}

static void find_direct_state(factored *f)
{
    const int64_t n = 2 * f->n_sections;
    for (int64_t k = 0; k < f->n_sections; k++) {
        double product[IIR_MAX_STATES] = { 1 };
        for (int64_t j = 0, length = 1; j < f->n_sections; j++)
            if (j != k)
                length = poly_multiply(product, length, f->sos + 6 * j + (j < k ? 3 : 0), 3);
        for (int64_t i = 0; i < n; i++) {
            f->to_direct[i][2 * k] = product[i];
            f->to_direct[i][2 * k + 1] = i ? product[i - 1] : 0;
        }
    }
}

/* Inverts `to_direct` by Gauss-Jordan elimination. At an odd order its last row may be all zeros. */
static bool find_section_state(factored *f, int order)
{
    const int n = 2 * (int)f->n_sections;
    long double rows[IIR_MAX_STATES][2 * IIR_MAX_STATES] = { 0 };
    int pivots[IIR_MAX_STATES], rank = 0;
    for (int i = 0; i < n * n; i++) {
        rows[i / n][i % n] = f->to_direct[i / n][i % n];
        rows[i / n][n + i % n] = i / n == i % n;
    }
    for (; rank < n; rank++) {
        long double *row = rows[rank];
        int pivot = 0;
        for (int j = 1; j < n; j++)
            pivot = fabsl(row[j]) > fabsl(row[pivot]) ? j : pivot;
        const long double divisor = row[pivots[rank] = pivot];
        if (divisor == 0)
            break;
        for (int j = 0; j < 2 * n; j++)
            row[j] /= divisor;
        for (int i = 0; i < n; i++) {
            const long double multiple = i == rank ? 0 : rows[i][pivot];
            for (int j = 0; j < 2 * n; j++)
                rows[i][j] -= multiple * row[j];
        }
    }
    for (int i = 0; i < rank * n; i++)
        f->to_sections[pivots[i / n]][i % n] = (double)rows[i / n][n + i % n];
    return rank >= order;
}

void factor_state(factored *f, int order)
{
    find_direct_state(f);
    f->order = order;
    f->takes_state = cancellation_loss(f) <= MAX_LOSS && find_section_state(f, order);
}

/* Where value `i` of a lane's sections is, in an array of (sections, outer, 2, inner). */
static int64_t section_index(int64_t i, int64_t lane, int64_t lanes, int64_t inner)
{
    return i / 2 * 2 * lanes + (lane / inner * 2 + i % 2) * inner + lane % inner;
}

void factor_state_to_sections(const factored *f, const double *direct, double *sections, int64_t lanes, int64_t inner)
{
    for (int64_t lane = 0; lane < lanes; lane++) {
        const double *from = direct + lane / inner * f->order * inner + lane % inner;
        for (int i = 0; i < 2 * f->n_sections; i++) {
            long double sum = 0;
            for (int j = 0; j < f->order; j++)
                sum += (long double)f->to_sections[i][j] * from[j * inner];
            sections[section_index(i, lane, lanes, inner)] = (double)sum;
        }
    }
}

void factor_state_to_direct(const factored *f, const double *sections, double *direct, int64_t lanes, int64_t inner)
{
    for (int64_t lane = 0; lane < lanes; lane++) {
        double from[IIR_MAX_STATES], *to = direct + lane / inner * f->order * inner + lane % inner;
        for (int j = 0; j < 2 * f->n_sections; j++)
            from[j] = sections[section_index(j, lane, lanes, inner)];
        for (int i = 0; i < f->order; i++) {
            long double sum = 0;
            for (int j = 0; j < 2 * f->n_sections; j++)
                sum += (long double)f->to_direct[i][j] * from[j];
            to[i * inner] = (double)sum;
        }
    }
}
