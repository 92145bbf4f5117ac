/* Writes a response as text. */
#include "verbs/response/response.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ROWS     256 /* the most round frequencies, and the most notches */
#define LINEAR_STEPS 20  /* the fewest rows on a linear scale */
#define NOTCH_RIM    0.5 /* of the peak gain */
#define NOTCH_DEPTH  0.1
#define NULL_GAIN    1e-10 /* below it, phase and delay may be only rounding error */

/* Rounds to what is shown, so that nothing reads -0.000. */
static double shown(double value, double step)
{
    return round(value / step) * step + 0.0;
}

static void format_row(const response_point *p, bool csv, char *text, size_t size)
{
    const double db = response_db(p->size), degrees = p->phase * 180 / M_PI;
    if (csv)
        snprintf(text, size, "%.17g,%.12g,%.12g,%.12g\n", p->hz, db, degrees, p->delay);
    else if (p->size < NULL_GAIN)
        snprintf(text, size, "%14.7g %14.3f %14s %18s\n", p->hz, db, "-", "-");
    else
        snprintf(text, size, "%14.7g %14.3f %14.2f %18.6g\n", p->hz, shown(db, 1e-3), shown(degrees, 1e-2),
                 shown(1e3 * p->delay, 1e-12));
}

gsig_status response_write_rows(const response_curve *curve, bool csv, gsig_output *output)
{
    const char *names = csv ? "frequency_hz,magnitude_db,phase_deg,group_delay_s\n"
                            : "Frequency (Hz) Magnitude (dB)    Phase (deg)   Group delay (ms)\n";
    gsig_status status = gsig_output_write(output, names, strlen(names));
    for (int i = 0; !status && i < curve->count; i++) {
        char text[128];
        format_row(&curve->points[i], csv, text, sizeof(text));
        status = gsig_output_write(output, text, strlen(text));
    }
    return status;
}

/* The third octaves of ISO 266. */
static int list_preferred(double lo, double hi, double hz[MAX_ROWS])
{
    static const double steps[] = { 100, 125, 160, 200, 250, 315, 400, 500, 630, 800 };
    int count = 0;
    for (int decade = (int)floor(log10(hi)); count + COUNT(steps) <= MAX_ROWS && pow(10, decade + 1) > lo; decade--) {
        for (int i = 0; i < COUNT(steps); i++) {
            hz[count] = steps[i] * pow(10, decade) / 100;
            count += hz[count] > lo * (1 + 1e-9) && hz[count] < hi * (1 - 1e-9);
        }
    }
    return count;
}

static int list_multiples(double lo, double hi, double hz[MAX_ROWS])
{
    const double most = (hi - lo) / LINEAR_STEPS, decade = pow(10, floor(log10(most)));
    const double step = decade * (most >= 5 * decade ? 5 : most >= 2 * decade ? 2 : 1), first = floor(lo / step + 1e-9);
    int count = 0;
    for (; count < MAX_ROWS && (first + count + 1 + 1e-9) * step < hi; count++)
        hz[count] = (first + count + 1) * step;
    return count;
}

/* A notch is a dip with the passband on both sides. */
static int list_notches(const response_curve *curve, double hz[MAX_ROWS])
{
    const double peak = response_peak(curve);
    const response_point *lowest = NULL;
    int count = 0;
    for (const response_point *p = curve->points; p < curve->points + curve->count && count < MAX_ROWS; p++) {
        const bool passes = p->size > NOTCH_RIM * peak;
        if (passes && lowest && lowest->size < NOTCH_DEPTH * peak)
            hz[count++] = lowest->hz;
        if (passes || (lowest && p->size < lowest->size))
            lowest = p;
    }
    return count;
}

/* Merges rows at almost the same frequency, as when a notch at a round frequency is found just beside it. */
static void drop_twins(response_curve *rows)
{
    int kept = 0;
    for (const response_point *p = rows->points; p < rows->points + rows->count; p++) {
        if (!kept || p->hz - rows->points[kept - 1].hz > 1e-7 * fabs(p->hz))
            rows->points[kept++] = *p;
        else if (p->size < rows->points[kept - 1].size)
            rows->points[kept - 1] = *p;
    }
    rows->count = kept;
}

gsig_status response_write_table(const response_view *view, gsig_output *output)
{
    double hz[2 + 2 * MAX_ROWS] = { view->lo, view->hi };
    int count = 2;
    count += (view->scale == GSIG_FREQ_LOG ? list_preferred : list_multiples)(view->lo, view->hi, hz + count);
    count += list_notches(view->curve, hz + count);

    response_curve rows = { 0 };
    gsig_status status = response_add(&rows, view->op, hz, count);
    response_sort(&rows);
    drop_twins(&rows);
    if (!status)
        status = response_write_rows(&rows, false, output);
    free(rows.points);
    return status;
}
