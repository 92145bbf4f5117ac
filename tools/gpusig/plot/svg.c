/* A figure as an SVG: text stays text, and images are embedded as PNG. */
#include "plot/figure.h"

#include "plot/common.h"
#include "plot/signature.h"
#include "util/text_stream.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct base64 {
    FILE *to;
    unsigned bits; /* the low `held` bits are not yet written */
    int held;
} base64;

static void put_sextet(base64 *b, unsigned value)
{
    putc_unlocked("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[value & 63], b -> to);
}

static gsig_status base64_write(void *user, const void *data, size_t size)
{
    base64 *b = user;
    for (size_t i = 0; i < size; i++) {
        b->bits = b->bits << 8 | ((const uint8_t *)data)[i];
        for (b->held += 8; b->held >= 6; b->held -= 6)
            put_sextet(b, b->bits >> (b->held - 6));
    }
    return GSIG_OK;
}

static void base64_end(base64 *b)
{
    if (!b->held)
        return;
    put_sextet(b, b->bits << (6 - b->held));
    fputs(b->held == 2 ? "==" : "=", b->to);
}

static void put_box(FILE *to, const char *element, plot_box box)
{
    fprintf(to, "<%s x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"", element, box.x, box.y, box.width, box.height);
}

static void put_fill(FILE *to, const uint8_t *rgb)
{
    fprintf(to, " fill=\"#%02x%02x%02x\"", rgb[0], rgb[1], rgb[2]);
}

static void put_rect(FILE *to, plot_box box, const uint8_t *rgb)
{
    put_box(to, "rect", box);
    put_fill(to, rgb);
    fputs("/>\n", to);
}

static gsig_status put_image(FILE *to, const plot_item *item, const plot_palette *palette)
{
    put_box(to, "image", item->box);
    fputs(" image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\""
          " xlink:href=\"data:image/png;base64,",
          to);
    base64 b = { .to = to };
    const gsig_status status = plot_encode_png(item, palette, base64_write, &b);
    base64_end(&b);
    fputs("\"/>\n", to);
    return status;
}

static void put_text(FILE *to, const plot_item *item, const uint8_t *rgb)
{
    static const char *const anchors[] = { [PLOT_START] = "start", [PLOT_MIDDLE] = "middle", [PLOT_END] = "end" };
    fprintf(to, "<text x=\"%d\" y=\"%d\" font-size=\"%d\" text-anchor=\"%s\"", item->box.x, item->box.y,
            plot_style_size(item->style), anchors[item->anchor]);
    if (item->upward)
        fprintf(to, " transform=\"rotate(-90 %d %d)\"", item->box.x, item->box.y);
    put_fill(to, rgb);
    putc('>', to);
    for (const char *c = item->text; *c; c++) {
        if (*c == '<' || *c == '>' || *c == '&')
            fprintf(to, "&#%d;", *c);
        else
            putc(*c, to);
    }
    fputs("</text>\n", to);
}

static void put_curve(FILE *to, const plot_item *item, const uint8_t *rgb)
{
    put_box(to, "svg", item->box);
    fprintf(to,
            "><path fill=\"none\" stroke=\"#%02x%02x%02x\" stroke-width=\"%g\" stroke-linejoin=\"round\""
            " stroke-linecap=\"round\" shape-rendering=\"geometricPrecision\" d=\"",
            rgb[0], rgb[1], rgb[2], item->stroke);
    for (const plot_point *p = item->points; p < item->points + item->n_points; p++)
        if (!isnan(p->y))
            fprintf(to, "%c%.2f %.2f", p == item->points || isnan(p[-1].y) ? 'M' : 'L', p->x, p->y);
    fputs("\"/></svg>\n", to);
}

static gsig_status put_figure(FILE *to, const plot_figure *figure)
{
    fprintf(to,
            PLOT_SVG_SIGNATURE "\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\""
                               " width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" font-family=\"" PLOT_FONT_FAMILY
                               ", sans-serif\""
                               " shape-rendering=\"crispEdges\">\n",
            figure->width, figure->height, figure->width, figure->height);
    put_rect(to, (plot_box){ .width = figure->width, .height = figure->height }, figure->palette->rgb[PLOT_PAPER]);

    gsig_status status = figure->status;
    for (int i = 0; !status && i < figure->count; i++) {
        const plot_item *item = &figure->items[i];
        if (item->pixels)
            status = put_image(to, item, figure->palette);
        else if (item->points)
            put_curve(to, item, figure->palette->rgb[item->colour]);
        else if (item->text)
            put_text(to, item, figure->palette->rgb[item->colour]);
        else
            put_rect(to, item->box, figure->palette->rgb[item->colour]);
    }
    fputs("</svg>\n", to);
    return status;
}

gsig_status plot_write_svg(const plot_figure *figure, gsig_output *output)
{
    char *document = NULL;
    size_t size = 0;
    FILE *to = text_stream_open(&document, &size);
    if (!to)
        return plot_fail_memory();
    gsig_status status = put_figure(to, figure);
    const bool incomplete = ferror(to);
    if (fclose(to) || incomplete)
        status = plot_fail_memory();
    if (!status)
        status = gsig_output_write(output, document, size);
    free(document);
    return status;
}
