/* Each window from its definition, in time linear in its length and with no scratch memory. */
#include "signal/window/shapes.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

/* The distance of sample `i` from the middle, in samples. */
static double from_middle(const window_shape *shape, int64_t i)
{
    return fabs((double)(shape->length - 1) / 2 - (double)i);
}

/* 0 in the middle and 1 at either end. */
static double radius(const window_shape *shape, int64_t i)
{
    return 2 * from_middle(shape, i) / (double)(shape->length - 1);
}

/* The sum over k of a[k] cos(k angle). */
static double cosine_series(const double *a, int n, double angle)
{
    double sum = a[0];
    for (int k = 1; k < n; k++)
        sum += a[k] * cos(k * angle);
    return sum;
}

static void scale(double *w, int64_t n, double factor)
{
    for (int64_t i = 0; i < n; i++)
        w[i] *= factor;
}

double window_barthann(const window_shape *shape, int64_t i)
{
    const double r = radius(shape, i);
    return 0.62 - 0.24 * r + 0.38 * cos(M_PI * r);
}

double window_bartlett(const window_shape *shape, int64_t i)
{
    return 1 - radius(shape, i);
}

double window_bohman(const window_shape *shape, int64_t i)
{
    const double r = radius(shape, i);
    return r < 1 ? (1 - r) * cos(M_PI * r) + sin(M_PI * r) / M_PI : 0;
}

double window_cosine(const window_shape *shape, int64_t i)
{
    return sin(M_PI * ((double)i + 0.5) / (double)shape->length);
}

double window_cosine_sum(const window_shape *shape, int64_t i)
{
    return cosine_series(shape->params, shape->n_params, M_PI * radius(shape, i));
}

double window_exponential(const window_shape *shape, int64_t i)
{
    const double centre = shape->params[0], tau = shape->params[1];
    return exp(-(isnan(centre) ? from_middle(shape, i) : fabs((double)i - centre)) / tau);
}

double window_gaussian(const window_shape *shape, int64_t i)
{
    const double x = from_middle(shape, i) / shape->params[0];
    return exp(-0.5 * x * x);
}

double window_general_gaussian(const window_shape *shape, int64_t i)
{
    return exp(-0.5 * pow(from_middle(shape, i) / shape->params[1], 2 * shape->params[0]));
}

double window_general_hamming(const window_shape *shape, int64_t i)
{
    const double alpha = shape->params[0];
    return alpha + (1 - alpha) * cos(M_PI * radius(shape, i));
}

double window_lanczos(const window_shape *shape, int64_t i)
{
    const double x = M_PI * radius(shape, i);
    return x > 0 ? sin(x) / x : 1;
}

double window_parzen(const window_shape *shape, int64_t i)
{
    const double x = 2 * from_middle(shape, i) / (double)shape->length, rest = 1 - x;
    return radius(shape, i) <= 0.5 ? 1 - 6 * x * x * rest : 2 * rest * rest * rest;
}

double window_triang(const window_shape *shape, int64_t i)
{
    return 1 - 2 * from_middle(shape, i) / (double)(shape->length + shape->length % 2);
}

double window_tukey(const window_shape *shape, int64_t i)
{
    const double alpha = fmin(shape->params[0], 1), from_end = 1 - radius(shape, i);
    return from_end < alpha ? 0.5 - 0.5 * cos(M_PI * from_end / alpha) : 1;
}

#define KAISER_MAX_TERMS 512 /* enough for KAISER_MAX_BETA */
#define KAISER_BATCH     16  /* samples that are computed side by side, which is several times faster */

/* The first `count` samples of a Kaiser window whose last sample is `last`. Each is I0(beta sqrt(u)) / I0(beta), and
 * the Bessel function I0 is a power series in u whose terms are all positive. */
static void kaiser_samples(double beta, int64_t last, int64_t count, double *w)
{
    double terms[KAISER_MAX_TERMS] = { 1 }, sum = 1, peak = 0;
    int n = 1;
    for (; n < KAISER_MAX_TERMS && terms[n - 1] > sum * (DBL_EPSILON / 4); n++) {
        terms[n] = terms[n - 1] * (beta * beta / (4.0 * n * n));
        sum += terms[n];
    }
    for (int k = n - 1; k >= 0; k--) /* in the samples' order of rounding, so that the middle one is exactly 1 */
        peak += terms[k];

    for (int64_t first = 0; first < count; first += KAISER_BATCH) {
        double u[KAISER_BATCH], sums[KAISER_BATCH] = { 0 };
        for (int i = 0; i < KAISER_BATCH; i++)
            u[i] = 4 * ((double)first + i) * ((double)(last - first) - i) / ((double)last * (double)last);
        for (int k = n - 1; k >= 0; k--)
#pragma GCC unroll 16
            for (int i = 0; i < KAISER_BATCH; i++)
                sums[i] = sums[i] * u[i] + terms[k];
        for (int i = 0; i < KAISER_BATCH && first + i < count; i++)
            w[first + i] = sums[i] / peak;
    }
}

void window_kaiser(const window_shape *shape, double *w)
{
    kaiser_samples(shape->params[0], shape->length - 1, window_half(shape), w);
}

void window_kaiser_bessel_derived(const window_shape *shape, double *w)
{
    const int64_t half = window_half(shape);
    kaiser_samples(shape->params[0], half, half, w);
    for (int64_t i = 1; i < half; i++)
        w[i] += w[i - 1];
    const double sum = w[half - 1] + w[0]; /* the Kaiser window's last sample equals its first */
    for (int64_t i = 0; i < half; i++)
        w[i] = sqrt(w[i] / sum);
}

/* A cosine series whose spectrum has its first nbar - 1 zeros moved to hold the sidelobes level. */
void window_taylor(const window_shape *shape, double *w)
{
    const int nbar = (int)shape->params[0];
    const double a = acosh(pow(10, shape->params[1] / 20)) / M_PI;
    const double dilation = nbar * nbar / (a * a + (nbar - 0.5) * (nbar - 0.5));

    double series[TAYLOR_MAX_NBAR] = { 1 };
    for (int m = 1; m < nbar; m++) {
        series[m] = m % 2 ? 1 : -1;
        for (int k = 1; k < nbar; k++) {
            series[m] *= 1 - m * m / (dilation * (a * a + (k - 0.5) * (k - 0.5)));
            if (k != m)
                series[m] /= 1 - (double)(m * m) / (k * k);
        }
    }
    const double peak = shape->params[2] != 0 ? cosine_series(series, nbar, 0) : 1;
    for (int64_t i = 0; i < window_half(shape); i++)
        w[i] = cosine_series(series, nbar, 2 * M_PI * from_middle(shape, i) / (double)shape->length) / peak;
}

/* The Fourier coefficients of T_N(x0 cos t), in closed form. With alpha = 1 - 1/x0^2 and w[0] = 1,
 *     w[i] = N * sum over j of C(i-1, j) C(N-i-1, j) alpha^(j+1) / (j+1).
 * The terms are positive and die away after a few tens at any N, which beats an FFT for accuracy. */
void window_chebwin(const window_shape *shape, double *w)
{
    const double order = (double)(shape->length - 1);
    const double alpha = pow(tanh(acosh(pow(10, fabs(shape->params[0]) / 20)) / order), 2);
    double peak = w[0] = 1;
    for (int64_t i = 1; i < window_half(shape); i++) {
        const double left = (double)i, right = order - left;
        double term = order * alpha, sum = term;
        for (int j = 1; term > sum * (DBL_EPSILON / 4); j++) {
            term *= alpha * (left - j) * (right - j) / (j * (j + 1.0));
            sum += term;
        }
        w[i] = sum;
        peak = fmax(peak, sum);
    }
    scale(w, window_half(shape), 1 / peak);
}

/* The first Slepian sequence v is the lowest mode of a chain: with f[i] = i (M - i) / 2 * (v[i] - v[i-1]),
 *     f[i+1] - f[i] = (stiffness * from_middle(i)^2 - eigenvalue) * v[i].
 * This is the usual tridiagonal matrix with (M^2 - 1) / 4 taken off by hand; left in, it swamps the eigenvalue.
 * Walks from the end to the middle, setting growth[i] = v[i] / v[i-1]. Returns whether v is still rising there,
 * as it is when `eigenvalue` is too low. */
static bool slepian_rises(const window_shape *shape, double stiffness, double eigenvalue, double *growth)
{
    const int64_t half = window_half(shape);
    double flux = 0; /* f / v, which cannot overflow */
    bool rises = true;
    for (int64_t i = 0; i < half && rises; i++) {
        if (i > 0) {
            growth[i] = 1 + 2 * flux / ((double)i * (double)(shape->length - i));
            flux /= growth[i];
        }
        const double x = from_middle(shape, i);
        flux += (stiffness * x * x - eigenvalue) * (x > 0 ? 1 : 0.5); /* the two halves share a middle sample */
        rises = flux >= 0;
    }
    return rises;
}

void window_dpss(const window_shape *shape, double *w)
{
    const double nw = shape->params[0], length = (double)shape->length;
    const double stiffness = 2 * pow(sin(M_PI * nw / length), 2);

    double low = 0, high = stiffness * length * length / 4;
    for (int step = 0; step < 100 && high - low > high * DBL_EPSILON; step++) {
        const double middle = (low + high) / 2;
        *(slepian_rises(shape, stiffness, middle, w) ? &low : &high) = middle;
    }
    w[0] = 1;
    slepian_rises(shape, stiffness, low, w);

    /* An even window has no sample at its peak; this is SciPy's estimate of the samples beside it. */
    double value = shape->length % 2 ? 1 : length * length / (length * length + nw);
    for (int64_t i = window_half(shape) - 1; i >= 0; i--) {
        const double growth = w[i];
        w[i] = value;
        value /= growth;
    }
}
