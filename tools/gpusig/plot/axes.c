/* Placing frames, ticks, titles and footers. All distances are in pixels. */
#include "plot/axes.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#define MAJOR_MARK   5
#define MINOR_MARK   2
#define LABEL_INSET  10 /* from a box to its labels */
#define DIGIT_HEIGHT 9
#define TITLE_DEPTH  22 /* the depth of an axis's title, with the space before it */
#define NOTE_GAP     22
#define NOTE_LEADING 16

static void add_box(plot_figure *figure, plot_box box, uint8_t colour)
{
    plot_add(figure, (plot_item){ .box = box, .colour = colour });
}

void plot_frame(plot_figure *figure, plot_box box)
{
    add_box(figure, (plot_box){ box.x - 1, box.y - 1, box.width + 2, 1 }, PLOT_FRAME);
    add_box(figure, (plot_box){ box.x - 1, box.y + box.height, box.width + 2, 1 }, PLOT_FRAME);
    add_box(figure, (plot_box){ box.x - 1, box.y, 1, box.height }, PLOT_FRAME);
    add_box(figure, (plot_box){ box.x + box.width, box.y, 1, box.height }, PLOT_FRAME);
}

/* The pixel column or row of a tick. A tick at either end lands on the frame. */
static int locate(plot_box box, plot_side side, const plot_tick *tick)
{
    const int pixel = tick->offset < 1e-3 ? -1 : (int)floor(tick->offset + 1e-3);
    return side == PLOT_BOTTOM ? box.x + pixel : box.y + box.height - 1 - pixel;
}

void plot_marks(plot_figure *figure, plot_box box, plot_side side, const plot_ticks *ticks)
{
    for (int i = 0; i < ticks->count; i++) {
        const bool major = *ticks->ticks[i].label;
        const int at = locate(box, side, &ticks->ticks[i]), size = major ? MAJOR_MARK : MINOR_MARK;
        const plot_box mark = side == PLOT_BOTTOM ? (plot_box){ at, box.y + box.height + 1, 1, size }
                              : side == PLOT_LEFT ? (plot_box){ box.x - 1 - size, at, size, 1 }
                                                  : (plot_box){ box.x + box.width + 1, at, size, 1 };
        add_box(figure, mark, major ? PLOT_FAINT : PLOT_FRAME);
    }
}

void plot_grid(plot_figure *figure, plot_box box, const plot_ticks *x, const plot_ticks *y)
{
    for (const plot_tick *tick = x->ticks; tick < x->ticks + x->count; tick++)
        add_box(figure, (plot_box){ locate(box, PLOT_BOTTOM, tick), box.y, 1, box.height },
                *tick->label ? PLOT_GRID : PLOT_FINE_GRID);
    for (const plot_tick *tick = y->ticks; tick < y->ticks + y->count; tick++)
        if (*tick->label)
            add_box(figure, (plot_box){ box.x, locate(box, PLOT_LEFT, tick), box.width, 1 }, PLOT_GRID);
}

/* A text `distance` from one side of `box`, at the column or row `at`. */
static plot_item beside(plot_box box, plot_side side, int distance, int at, const char *text)
{
    plot_item item = { .text = text, .style = PLOT_LABEL, .colour = PLOT_PLAIN };
    if (side == PLOT_BOTTOM) {
        item.box = (plot_box){ .x = at, .y = box.y + box.height + distance + DIGIT_HEIGHT };
        item.anchor = PLOT_MIDDLE;
    } else {
        item.box.x = side == PLOT_LEFT ? box.x - distance : box.x + box.width + distance;
        item.box.y = at + (DIGIT_HEIGHT + 1) / 2;
        item.anchor = side == PLOT_LEFT ? PLOT_END : PLOT_START;
    }
    return item;
}

void plot_labels(plot_figure *figure, plot_box box, plot_side side, const plot_ticks *ticks)
{
    for (const plot_tick *tick = ticks->ticks; tick < ticks->ticks + ticks->count; tick++)
        if (*tick->label)
            plot_add(figure, beside(box, side, LABEL_INSET, locate(box, side, tick), tick->label));
}

int plot_axis_depth(const plot_ticks *ticks)
{
    return LABEL_INSET + (ticks->vertical ? ticks->widest : DIGIT_HEIGHT) + TITLE_DEPTH;
}

void plot_axis_title(plot_figure *figure, plot_box box, plot_side side, const plot_ticks *ticks)
{
    const int middle = side == PLOT_BOTTOM ? box.x + box.width / 2 : box.y + box.height / 2;
    const int depth = plot_axis_depth(ticks);
    plot_item item = beside(box, side, side == PLOT_RIGHT ? depth : depth - DIGIT_HEIGHT, middle, ticks->title);
    if (side != PLOT_BOTTOM) {
        item.box.y = middle;
        item.anchor = PLOT_MIDDLE;
        item.upward = true;
    }
    plot_add(figure, item);
}

int plot_title(plot_figure *figure, int x, int y, const char *title)
{
    if (!*title)
        return y;
    char text[PLOT_TEXT_SIZE];
    snprintf(text, sizeof(text), "%s", title);
    plot_text_elide(figure->fonts, PLOT_TITLE, text, figure->width - PLOT_MARGIN - x);
    y += plot_style_size(PLOT_TITLE) - 2;
    plot_add(figure, (plot_item){ .box = { .x = x, .y = y }, .text = text, .style = PLOT_TITLE, .colour = PLOT_INK });
    return y + 6;
}

int plot_footer(plot_figure *figure, int x, int y, const char *const *notes, int count)
{
    const int right = figure->width - PLOT_MARGIN;
    y += NOTE_LEADING;
    for (int i = 0, at = x; i < count; i++) {
        char text[PLOT_TEXT_SIZE];
        plot_text_clean(notes[i], text);
        plot_text_elide(figure->fonts, PLOT_NOTE, text, right - x);
        const int width = plot_text_width(figure->fonts, PLOT_NOTE, text);
        if (at + width > right) {
            at = x;
            y += NOTE_LEADING;
        }
        if (at > x)
            add_box(figure, (plot_box){ at - NOTE_GAP / 2, y - DIGIT_HEIGHT, 1, DIGIT_HEIGHT + 2 }, PLOT_FRAME);
        plot_add(figure,
                 (plot_item){ .box = { .x = at, .y = y }, .text = text, .style = PLOT_NOTE, .colour = PLOT_FAINT });
        at += width + NOTE_GAP;
    }
    return y;
}

int plot_caption(plot_figure *figure, plot_item item, int width)
{
    char text[PLOT_TEXT_SIZE];
    plot_text_clean(item.text, text);
    plot_text_elide(figure->fonts, item.style, text, width);
    item.text = text;
    plot_add(figure, item);
    return plot_text_width(figure->fonts, item.style, text);
}

void plot_note(plot_notes *notes, const char *format, ...)
{
    if (notes->count == PLOT_MAX_NOTES)
        return;
    char *text = notes->texts[notes->count];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(notes->texts[0]), format, args);
    va_end(args);
    notes->lines[notes->count++] = text;
}
