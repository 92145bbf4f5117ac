/* A figure as a PNG: painting its items as palette indices. */
#include "plot/figure.h"

#include "plot/common.h"

#include <cairo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MIN_COVERAGE 16 /* of 255: a fainter edge of a curve would cut a hole in the grid */

/* Boxes and images lie inside the figure. */
static void paint_box(const plot_figure *figure, const plot_item *item, uint8_t *canvas)
{
    const size_t width = (size_t)item->box.width;
    for (int y = 0; y < item->box.height; y++) {
        uint8_t *row = canvas + (size_t)(item->box.y + y) * figure->width + item->box.x;
        if (item->pixels)
            memcpy(row, item->pixels + y * width, width);
        else
            memset(row, item->colour, width);
    }
}

/* Text is painted only over the paper-to-ink tones, so that an unusually tall glyph cannot be mistaken for data. */
static gsig_status paint_text(const plot_figure *figure, const plot_item *item, uint8_t *canvas)
{
    plot_mask mask;
    const gsig_status status = plot_text_render(figure->fonts, item->style, item->text, &mask);
    const int lead = mask.x + plot_text_width(figure->fonts, item->style, item->text) * (int)item->anchor / PLOT_END;
    for (int row = 0; !status && row < mask.height; row++) {
        for (int column = 0; column < mask.width; column++) {
            const int coverage = mask.coverage[row * mask.width + column];
            const int along = column - lead, down = row - mask.y;
            const int x = item->box.x + (item->upward ? down : along), y = item->box.y + (item->upward ? -along : down);
            if (!coverage || x < 0 || x >= figure->width || y < 0 || y >= figure->height)
                continue;
            uint8_t *pixel = canvas + (size_t)y * figure->width + x;
            if (*pixel >= PLOT_PAPER)
                *pixel = (uint8_t)((item->colour * coverage + *pixel * (255 - coverage) + 127) / 255);
        }
    }
    free(mask.coverage);
    return status;
}

static cairo_status_t stroke(cairo_surface_t *surface, const plot_item *item)
{
    cairo_t *cr = cairo_create(surface);
    for (const plot_point *p = item->points; p < item->points + item->n_points; p++) {
        if (isnan(p->y))
            cairo_new_sub_path(cr);
        else
            cairo_line_to(cr, p->x, p->y);
    }
    cairo_set_line_width(cr, item->stroke);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    cairo_stroke(cr);
    const cairo_status_t status = cairo_status(cr);
    cairo_destroy(cr);
    cairo_surface_flush(surface);
    return status;
}

/* The palette has no mixtures of inks, so where curves cross, a pixel goes to the later curve if that covers half of
 * it. */
static uint8_t cover(uint8_t under, uint8_t colour, int coverage)
{
    const int full = colour % PLOT_SHADES, shade = full - (255 - coverage) * full / 255;
    const int hidden = under < PLOT_INKS * PLOT_SHADES ? under % PLOT_SHADES : 0;
    if (coverage <= MIN_COVERAGE || (shade < hidden && coverage < 128))
        return under;
    return (uint8_t)(colour - full + (shade < hidden && hidden <= full ? hidden : shade));
}

static gsig_status paint_curve(const plot_figure *figure, const plot_item *item, uint8_t *canvas)
{
    const plot_box box = item->box;
    cairo_surface_t *mask = cairo_image_surface_create(CAIRO_FORMAT_A8, box.width, box.height);
    const gsig_status status = stroke(mask, item) ? plot_fail_memory() : GSIG_OK;
    for (int y = 0; !status && y < box.height; y++) {
        const uint8_t *coverage = cairo_image_surface_get_data(mask) + (size_t)y * cairo_image_surface_get_stride(mask);
        uint8_t *row = canvas + (size_t)(box.y + y) * figure->width + box.x;
        for (int x = 0; x < box.width; x++)
            row[x] = cover(row[x], item->colour, coverage[x]);
    }
    cairo_surface_destroy(mask);
    return status;
}

static gsig_status write_to_output(void *output, const void *data, size_t size)
{
    return gsig_output_write(output, data, size);
}

gsig_status plot_write_png(const plot_figure *figure, gsig_output *output)
{
    const size_t size = (size_t)figure->width * figure->height;
    uint8_t *canvas = malloc(size);
    if (!canvas)
        return plot_fail_memory();
    memset(canvas, PLOT_PAPER, size);

    gsig_status status = figure->status;
    for (int i = 0; !status && i < figure->count; i++) {
        if (figure->items[i].text)
            status = paint_text(figure, &figure->items[i], canvas);
        else if (figure->items[i].points)
            status = paint_curve(figure, &figure->items[i], canvas);
        else
            paint_box(figure, &figure->items[i], canvas);
    }
    const plot_item page = { .box = { .width = figure->width, .height = figure->height }, .pixels = canvas };
    if (!status)
        status = plot_encode_png(&page, figure->palette, write_to_output, output);
    free(canvas);
    return status;
}
