#include "signal/iir/sos_order.h"
#include "kernels/filter/iir.h"
#include "signal/iir/section.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SECTIONS 128 /* the search is cubic in the number of sections */
#define EVEN_ANGLES  16
#define MAX_ANGLES   (EVEN_ANGLES + 3 * MAX_SECTIONS)

/* Gains are logarithms here, at angles that find any peak to within a small factor. */
typedef struct section_gains {
    int sections, angles;
    double total[MAX_ANGLES], sos[MAX_SECTIONS][6];
    double gains[][MAX_ANGLES];
} section_gains;

/* False if a section is invalid, or has a pole on the unit circle. */
static bool measure(section_gains *s)
{
    section sections[MAX_SECTIONS];
    double angles[MAX_ANGLES];
    for (s->angles = 0; s->angles < EVEN_ANGLES; s->angles++)
        angles[s->angles] = M_PI * (s->angles + 0.5) / EVEN_ANGLES;
    for (int k = 0; k < s->sections; k++) {
        if (section_from_sos(&sections[k], s->sos[k], k) || sections[k].radius >= 1)
            return false;
        for (int side = -1; side <= 1; side++)
            angles[s->angles++] = section_angle(&sections[k], side);
    }
    for (int i = 0; i < s->angles; i++) {
        const double complex z = cexp(I * angles[i]);
        for (int k = 0; k < s->sections; k++)
            s->total[i] += s->gains[k][i] = log(fmax(section_gain(&sections[k], z), 1e-300));
    }
    return true;
}

/* The peak gain up to the output of section `next`, times that of all the sections left. */
static double growth_after(const section_gains *s, const double *before, int next)
{
    double to = -INFINITY, from = -INFINITY;
    for (int i = 0; i < s->angles; i++) {
        to = MAX(to, before[i] + s->gains[next][i]);
        from = MAX(from, s->total[i] - before[i] - s->gains[next][i]);
    }
    return to + from;
}

/* Goes through the sections in `order`; with `choose`, puts the best remaining section in each place. Returns the worst
 * growth, relative to the whole cascade's gain. */
static double walk(const section_gains *s, int *order, bool choose)
{
    double before[MAX_ANGLES] = { 0 }, worst = -INFINITY, last = 0;
    for (int place = 0; place < s->sections; place++) {
        last = growth_after(s, before, order[place]);
        for (int other = place + 1; choose && other < s->sections; other++) {
            const int candidate = order[other];
            const double growth = growth_after(s, before, candidate);
            if (growth < last) {
                last = growth;
                order[other] = order[place];
                order[place] = candidate;
            }
        }
        worst = MAX(worst, last);
        for (int i = 0; i < s->angles; i++)
            before[i] += s->gains[order[place]][i];
    }
    return exp(worst - last);
}

gsig_status sos_order(double *sos, int64_t n_sections)
{
    if (n_sections < 2 || n_sections > MAX_SECTIONS)
        return GSIG_OK;
    section_gains *s = calloc(1, sizeof(*s) + (size_t)n_sections * sizeof(s->gains[0]));
    if (!s)
        return fail_memory();
    s->sections = (int)n_sections;
    memcpy(s->sos, sos, (size_t)n_sections * sizeof(s->sos[0]));

    int order[MAX_SECTIONS];
    for (int k = 0; k < MAX_SECTIONS; k++)
        order[k] = k;
    const double given = measure(s) ? walk(s, order, false) : 0;
    if (given > MAX_NARROW_CONDITION && walk(s, order, true) < given)
        for (int64_t k = 0; k < n_sections; k++)
            memcpy(sos + 6 * k, s->sos[order[k]], sizeof(s->sos[0]));
    free(s);
    return GSIG_OK;
}

gsig_status sos_order_copy(const double **sos, int64_t n_sections, double *copy)
{
    if (!*sos || n_sections < 2 || n_sections > IIR_MAX_SECTIONS)
        return GSIG_OK;
    *sos = memcpy(copy, *sos, (size_t)n_sections * 6 * sizeof(double));
    return sos_order(copy, n_sections);
}
