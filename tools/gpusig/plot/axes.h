/* The parts that every plot has: frames, ticks, titles and a footer. */
#ifndef PLOT_AXES_H
#define PLOT_AXES_H

#include "plot/figure.h"
#include "plot/ticks.h"

#define PLOT_MARGIN 16 /* around the figure, in pixels */

typedef enum plot_side { PLOT_LEFT, PLOT_RIGHT, PLOT_BOTTOM } plot_side;

/* Draws a line just outside `box`. */
void plot_frame(plot_figure *figure, plot_box box);

/* Draws tick marks along one side of `box`, outside its frame. */
void plot_marks(plot_figure *figure, plot_box box, plot_side side, const plot_ticks *ticks);

/* Draws grid lines across `box` at the ticks, and faint lines at the minor ticks of `x`. */
void plot_grid(plot_figure *figure, plot_box box, const plot_ticks *x, const plot_ticks *y);

/* Draws the tick labels beyond the marks. Labels at the ends reach past `box` by half their size. */
void plot_labels(plot_figure *figure, plot_box box, plot_side side, const plot_ticks *ticks);

/* Draws the axis's title beyond the labels, centred on `box`. */
void plot_axis_title(plot_figure *figure, plot_box box, plot_side side, const plot_ticks *ticks);

/* The pixels that marks, labels and title take beside a box. */
int plot_axis_depth(const plot_ticks *ticks);

/* These draw from `x` to the right margin, under `y`, and return the y under what they drew.
 * An empty title takes no room; notes wrap. */
int plot_title(plot_figure *figure, int x, int y, const char *title);
int plot_footer(plot_figure *figure, int x, int y, const char *const *notes, int count);

/* Draws text from a file or a user, cut to `width` pixels; `item` gives its place and style. Returns its width. */
int plot_caption(plot_figure *figure, plot_item item, int width);

#define PLOT_MAX_NOTES 24

/* Lines for a footer. Zero-initialise it. */
typedef struct plot_notes {
    char texts[PLOT_MAX_NOTES][PLOT_TEXT_SIZE];
    const char *lines[PLOT_MAX_NOTES];
    int count;
} plot_notes;

void plot_note(plot_notes *notes, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
