/* Round values along an axis, and their labels. */
#ifndef PLOT_TICKS_H
#define PLOT_TICKS_H

#include "plot/text.h"

#include <gpusig/sonogram.h>

#define PLOT_LABEL_SIZE 40

typedef enum plot_quantity {
    PLOT_NUMBER, /* a power of ten that the labels share goes into the title */
    PLOT_VALUE,  /* each label carries its own power of ten, for an axis with no room for a title */
    PLOT_SECONDS,
    PLOT_HERTZ,
    PLOT_DEGREES,
} plot_quantity;

typedef struct plot_axis {
    const char *name; /* "Frequency"; the ticks add the unit */
    plot_quantity quantity;
    gsig_freq_scale scale;
    double lo, hi; /* at the outer edges of the first pixel and the last */
    int length;    /* pixels */
    bool vertical;
} plot_axis;

typedef struct plot_tick {
    double offset;               /* pixels from `lo` */
    char label[PLOT_LABEL_SIZE]; /* empty for a minor tick */
} plot_tick;

typedef struct plot_ticks {
    plot_tick *ticks; /* in no order; the caller frees it */
    int count, capacity;
    int widest;     /* the widest label, in pixels */
    bool vertical;  /* as the axis */
    char title[96]; /* "Frequency (kHz)" */
} plot_ticks;

/* Chooses ticks whose labels do not touch. */
gsig_status plot_ticks_make(const plot_axis *axis, plot_fonts *fonts, plot_ticks *ticks);

/* Writes a value to `digits` significant digits, with the unit that suits it: "44.1 kHz", "250 ms", "1:02:03". */
void plot_format_quantity(plot_quantity quantity, double value, int digits, char text[PLOT_LABEL_SIZE]);

/* Writes a number with a proper minus sign, and none on zero. */
void plot_format_fixed(double value, int decimals, char text[PLOT_LABEL_SIZE]);

#endif
