/* Many small Kalman filters. One thread takes a filter through all its steps, in a workspace of its own. */
#ifndef KERNELS_FILTER_KALMAN_H
#define KERNELS_FILTER_KALMAN_H

#include "kernels/array/elements.h"

/* Dense matrices or vectors, this many elements apart. */
typedef struct kalman_data {
    void *data;
    int64_t per_filter, per_step;
} kalman_data;

typedef struct kalman_job {
    kalman_data x, p, f, q, b, u, h, r, z;
    kalman_data states; /* x after each step. Without f there is no prediction, and without z no update. */
    void *work;         /* KALMAN_WORK() doubles for each of the workers */
    int64_t filters, steps, workers;
    int n, m, controls; /* the lengths of x, z and u */
    double fading;      /* what a predicted covariance is multiplied by */
    bool is_double;
} kalman_job;

typedef struct kalman_kernels {
    int (*run)(const kalman_job *job, kernel_queue *queue);
} kalman_kernels;

GSIG_BEGIN_DECLS
extern const kalman_kernels kalman_kernels_cpu;
extern const kalman_kernels kalman_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

#define KALMAN_WORK(n, m) ((n) + 5 * (n) * (n) + 3 * (n) * (m) + 2 * (m) * (m) + (m))

/* When these sizes are compile-time constants, the workspace can stay in registers. */
typedef struct kalman_sizes {
    int n, m;
    bool is_double;
} kalman_sizes;

FOR_ANY_REAL void kalman_load(real_t *to, int count, kalman_data from, int64_t at, bool is_double)
{
    for (int i = 0; i < count; i++)
        to[i] = is_double ? (real_t)((const double *)from.data)[at + i] : (real_t)((const float *)from.data)[at + i];
}

FOR_ANY_REAL void kalman_store(const real_t *from, int count, kalman_data to, int64_t at, bool is_double)
{
    for (int i = 0; i < count; i++) {
        if (is_double)
            ((double *)to.data)[at + i] = from[i];
        else
            ((float *)to.data)[at + i] = (float)from[i];
    }
}

enum { A_B, A_BT };

/* c (rows, columns) = a b or a b', times `scale`, plus `added`, which may be c or NULL. */
FOR_ANY_REAL void kalman_product(real_t *c, const real_t *a, const real_t *b, int form, int rows, int inner,
                                 int columns, real_t scale, const real_t *added)
{
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < columns; j++) {
            real_t sum = 0;
            for (int k = 0; k < inner; k++)
                sum += a[i * inner + k] * b[form == A_BT ? j * inner + k : k * columns + j];
            c[i * columns + j] = added ? scale * sum + added[i * columns + j] : scale * sum;
        }
    }
}

/* NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): no side is over 256 */

/* k (n, m) becomes k inv(s), by elimination on columns. s is positive definite, so it needs no pivots. */
FOR_ANY_REAL void kalman_divide(real_t *k, real_t *s, int n, int m)
{
    for (int pivot = 0; pivot < m; pivot++) {
        const real_t inverse = 1 / s[pivot * m + pivot];
        for (int row = -n; row < m; row++) {
            real_t *values = row < 0 ? k + (row + n) * m : s + row * m;
            if (row >= 0 && row <= pivot)
                continue;
            values[pivot] *= inverse;
            for (int j = 0; j < m; j++)
                values[j] -= j == pivot ? 0 : values[pivot] * s[pivot * m + j];
        }
    }
}

/* `state` is x and then P, and `model` F and then Q. */
FOR_ANY_REAL void kalman_predict(real_t *state, const real_t *model, real_t *spare, real_t fading, int n)
{
    const real_t one = 1, *none = NULL;
    real_t *x = state, *p = x + n;
    kalman_product(spare, model, x, A_B, n, n, 1, one, none);
    for (int i = 0; i < n; i++)
        x[i] = spare[i];
    kalman_product(spare, model, p, A_B, n, n, n, one, none);
    kalman_product(p, spare, model, A_BT, n, n, n, fading, model + n * n);
}

/* `sensor` is H and then R. P becomes (I - K H) P (I - K H)' + K R K', Joseph's form, which rounding harms least. */
FOR_ANY_REAL void kalman_update(real_t *state, const real_t *sensor, real_t *z, real_t *spare, int n, int m)
{
    const real_t one = 1, *none = NULL, *h = sensor, *r = h + m * n;
    real_t *x = state, *p = x + n, *k = spare, *s = k + n * m, *a = s + m * m, *ap = a + n * n, *kr = ap + n * n;
    kalman_product(k, p, h, A_BT, n, n, m, one, none);
    kalman_product(s, h, k, A_B, m, n, m, one, r);
    kalman_divide(k, s, n, m);
    kalman_product(z, h, x, A_B, m, n, 1, -one, z);
    kalman_product(x, k, z, A_B, n, m, 1, one, x);

    kalman_product(a, k, h, A_B, n, m, n, -one, none);
    for (int i = 0; i < n; i++)
        a[i * n + i] += 1;
    kalman_product(ap, a, p, A_B, n, n, n, one, none);
    kalman_product(p, ap, a, A_BT, n, n, n, one, none);
    kalman_product(kr, k, r, A_B, n, m, m, one, none);
    kalman_product(p, kr, k, A_BT, n, m, n, one, p);
}

FOR_ANY_REAL void kalman_steer(const kalman_job *job, kalman_sizes d, int64_t filter, int64_t step, real_t *x)
{
    for (int j = 0; j < job->controls; j++) {
        real_t u, b;
        kalman_load(&u, 1, job->u, filter * job->u.per_filter + step * job->u.per_step + j, d.is_double);
        for (int i = 0; i < d.n; i++) {
            kalman_load(&b, 1, job->b, filter * job->b.per_filter + (int64_t)i * job->controls + j, d.is_double);
            x[i] += b * u;
        }
    }
}

FOR_ANY_REAL void kalman_run(const kalman_job *job, kalman_sizes d, int64_t filter, real_t *work)
{
    const int n = d.n, m = d.m;
    real_t *state = work, *model = state + n + n * n, *sensor = model + 2 * n * n, *z = sensor + m * n + m * m;
    kalman_load(state, n, job->x, filter * n, d.is_double);
    kalman_load(state + n, n * n, job->p, filter * n * n, d.is_double);
    if (job->f.data) {
        kalman_load(model, n * n, job->f, filter * job->f.per_filter, d.is_double);
        kalman_load(model + n * n, n * n, job->q, filter * job->q.per_filter, d.is_double);
    }
    if (job->z.data) {
        kalman_load(sensor, m * n, job->h, filter * job->h.per_filter, d.is_double);
        kalman_load(sensor + m * n, m * m, job->r, filter * job->r.per_filter, d.is_double);
    }
    for (int64_t step = 0; step < job->steps; step++) {
        bool measured = job->z.data;
        if (job->f.data) {
            kalman_predict(state, model, z + m, (real_t)job->fading, n);
            kalman_steer(job, d, filter, step, state);
        }
        if (measured)
            kalman_load(z, m, job->z, filter * job->z.per_filter + step * job->z.per_step, d.is_double);
        for (int i = 0; i < m; i++)
            measured = measured && !isnan(z[i]);
        if (measured)
            kalman_update(state, sensor, z, z + m, n, m);
        if (job->states.data)
            kalman_store(state, n, job->states, (step * job->filters + filter) * n, d.is_double);
    }
    kalman_store(state, n, job->x, filter * n, d.is_double);
    kalman_store(state + n, n * n, job->p, filter * n * n, d.is_double);
}

/* NOLINTEND(bugprone-implicit-widening-of-multiplication-result) */

#endif
