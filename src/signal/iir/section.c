#include "signal/iir/section.h"
#include "kernels/filter/iir.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_RADIUS (1 + 1e-12) /* a pole on the unit circle, after rounding */

static void place_poles(section *s, double a1, double a2)
{
    const double centre = -a1 / 2, spread = fma(centre, centre, -a2);
    if (spread < 0) {
        *s = (section){ .alpha = centre, .beta = centre, .cross = spread, .radius = sqrt(a2) };
        return;
    }
    const double slower = centre + copysign(sqrt(spread), centre), faster = -a1 - slower;

    /* `cross` takes up what rounding the poles left over, so that the denominator stays as given. */
    *s = (section){ .alpha = faster, .beta = slower, .cross = fma(faster, slower, -a2), .radius = fabs(slower) };
}

gsig_status section_from_sos(section *s, const double *sos, int64_t index)
{
    double c[6];
    if (sos[3] == 0)
        return FAIL(GSIG_ERROR_INVALID, "section %" PRId64 " has a0 = 0", index);
    for (int i = 0; i < 6; i++)
        if (!isfinite(c[i] = sos[i] / sos[3]))
            return FAIL(GSIG_ERROR_INVALID, "section %" PRId64 " has a coefficient that is not finite", index);

    place_poles(s, c[4], c[5]);
    if (!(s->radius <= MAX_RADIUS))
        return FAIL(GSIG_ERROR_INVALID, "the filter is unstable: it has a pole of radius %.12g", s->radius);
    s->gain = c[0];
    s->b1 = fma(-c[0], c[4], c[1]);
    s->b2 = (double)(fmal(-c[0], c[5], c[2]) + s->beta * fmal(-c[0], c[4], c[1]));
    return GSIG_OK;
}

static double complex denominator(const section *s, double complex z)
{
    return (z - s->alpha) * (z - s->beta) - s->cross;
}

static double complex numerator(const section *s, double complex z)
{
    return s->gain * denominator(s, z) + (z - s->beta) * s->b1 + s->b2;
}

double complex section_at(const section *s, double complex z)
{
    return numerator(s, z) / denominator(s, z);
}

/* Squares in long double have the range of cabs(), at a fraction of its cost. */
static long double squared(double complex z)
{
    return (long double)creal(z) * creal(z) + (long double)cimag(z) * cimag(z);
}

double section_gain(const section *s, double complex z)
{
    return (double)sqrtl(squared(numerator(s, z)) / squared(denominator(s, z)));
}

double section_delay(const section *s, double complex z)
{
    const double complex slope = 2 * z - s->alpha - s->beta, top = numerator(s, z);
    return top == 0 ? 0 : creal(z * (slope / denominator(s, z) - (s->gain * slope + s->b1) / top));
}

double section_angle(const section *s, int side)
{
    return atan2(sqrt(MAX(-s->cross, 0)), s->beta) + 2 * side * (1 - s->radius);
}

/* Filters one frame, in more precision than the tables keep. Returns the output. */
static long double step(const section *s, long double *state, long double x)
{
    const long double s1 = state[0];
    state[0] = s->alpha * s1 + state[1] + s->b1 * x;
    state[1] = s->cross * s1 + s->beta * state[1] + s->b2 * x;
    return s1 + s->gain * x;
}

/* A matrix is held here as its two columns. */
static void put_matrix(double *to, long double (*m)[2])
{
    for (int i = 0; i < 4; i++)
        to[i] = (double)m[i % 2][i / 2];
}

void section_table(const section *s, double *table)
{
    const double coefficients[IIR_WEIGHTS] = { [IIR_ALPHA] = s->alpha, [IIR_BETA] = s->beta, [IIR_CROSS] = s->cross,
                                               [IIR_GAIN] = s->gain,   [IIR_B1] = s->b1,     [IIR_B2] = s->b2 };
    memcpy(table, coefficients, sizeof(coefficients));

    long double impulse[2] = { 0 }, run[2][2] = { { 1, 0 }, { 0, 1 } }, power[2][2] = { { 1, 0 }, { 0, 1 } };
    for (int i = IIR_STEP - 1; i >= 0; i--) {
        step(s, impulse, i == IIR_STEP - 1);
        table[IIR_WEIGHTS + 2 * i] = (double)impulse[0];
        table[IIR_WEIGHTS + 2 * i + 1] = (double)impulse[1];
    }
    for (int i = 1; i <= IIR_RUN; i++) {
        step(s, run[0], 0);
        step(s, run[1], 0);
        if (i == IIR_STEP)
            put_matrix(table + IIR_STEP_POWER, run);
    }
    for (int at = IIR_RUN_POWERS; at < IIR_TABLE; at += 4) {
        put_matrix(table + at, power);
        for (int column = 0; column < 2; column++) {
            const long double a = power[column][0], b = power[column][1];
            power[column][0] = run[0][0] * a + run[1][0] * b;
            power[column][1] = run[0][1] * a + run[1][1] * b;
        }
    }
}

void sections_leap(const section *s, int count, double *leap)
{
    const int n = 2 * count;
    for (int column = 0; column < n; column++) {
        long double state[IIR_MAX_SECTIONS][2] = { 0 };
        state[column / 2][column % 2] = 1;
        for (int i = 0; i < IIR_RUN; i++) {
            long double x = 0;
            for (int k = column / 2; k < count; k++)
                x = step(&s[k], state[k], x);
        }
        for (int row = 0; row < n; row++)
            leap[row * n + column] = (double)state[row / 2][row % 2];
    }
}

/* A response peaks near a pole's angle, or broadly; these angles find the peak to within a small factor. */
#define EVEN_ANGLES 16
#define MAX_ANGLES  (EVEN_ANGLES + 1 + 3 * IIR_MAX_SECTIONS)

void sections_peak_gains(const section *s, int count, double radius, double *to, double *from)
{
    double angles[MAX_ANGLES];
    int n = 0;
    for (; n <= EVEN_ANGLES; n++)
        angles[n] = M_PI * n / EVEN_ANGLES;
    for (int k = 0; k < count; k++)
        for (int side = -1; side <= 1; side++)
            angles[n++] = section_angle(&s[k], side);

    for (int k = 0; k < count; k++)
        to[k] = from[k] = 0;
    while (n--) {
        const double complex z = radius * (cos(angles[n]) + I * sin(angles[n]));
        double gains[IIR_MAX_SECTIONS], before = 1, after = 1;
        for (int k = 0; k < count; k++) {
            before *= gains[k] = section_gain(&s[k], z);
            to[k] = before <= to[k] ? to[k] : before;
        }
        for (int k = count - 1; k >= 0; k--) {
            from[k] = MAX(from[k], after);
            after *= gains[k];
        }
    }
}

static double largest_radius(const section *s, int count)
{
    double radius = 0;
    for (int k = 0; k < count; k++)
        radius = MAX(radius, s[k].radius);
    return radius;
}

/* By Cauchy's estimate, an impulse response is under r^n times the peak gain on any circle r outside the poles. */
int64_t sections_memory(const section *s, int count, double tolerance)
{
    const double slowest = largest_radius(s, count), radius = 1 - 0.9 * (1 - slowest);
    if (slowest > 1 - 1e-9)
        return INT32_MAX;
    double level[IIR_MAX_SECTIONS], bound[IIR_MAX_SECTIONS], unused[IIR_MAX_SECTIONS], excess = 1;
    sections_peak_gains(s, count, 1, level, unused);
    sections_peak_gains(s, count, radius, bound, unused);
    for (int k = 0; k < count; k++)
        excess = fmax(excess, bound[k] / level[k]);
    const double frames = 2 * count + log(tolerance / excess) / log(radius);
    return frames < INT32_MAX ? (int64_t)frames + 1 : INT32_MAX;
}

double sections_condition(const section *s, int count, double *scales)
{
    double to[IIR_MAX_SECTIONS], from[IIR_MAX_SECTIONS], worst = 0;
    sections_peak_gains(s, count, 1, to, from);
    for (int k = 0; k < count; k++) {
        if (!isnormal(to[k]) || largest_radius(s, count) > 1 - 1e-9)
            return INFINITY;
        const double level = fmax(to[k], fabs(s[k].gain) * (k ? to[k - 1] : 1));
        worst = fmax(worst, level * from[k] / to[count - 1]);
        scales[k] = k < count - 1 ? ldexp(1, -ilogb(to[k])) : 1;
    }
    return worst;
}
