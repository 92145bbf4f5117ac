/* A figure as a PNG: painting its items as palette indices, and encoding them. */
#include "plot/figure.h"

#include "plot/common.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

typedef struct encoder {
    plot_write_fn write;
    void *user;
    gsig_status status;
} encoder;

static void on_error(png_structp png, png_const_charp message)
{
    encoder *e = png_get_error_ptr(png);
    if (!e->status)
        e->status = gsig_fail(GSIG_ERROR_IO, "cannot encode a PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_write(png_structp png, png_bytep data, size_t size)
{
    encoder *e = png_get_io_ptr(png);
    e->status = e->write(e->user, data, size);
    if (e->status)
        png_error(png, "write failed");
}

static void on_flush(png_structp png)
{
    (void)png;
}

static void encode(png_structp png, png_infop info, const plot_item *image, const plot_palette *palette)
{
    if (setjmp(png_jmpbuf(png)))
        return;
    png_set_IHDR(png, info, (png_uint_32)image->box.width, (png_uint_32)image->box.height, 8, PNG_COLOR_TYPE_PALETTE,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_PLTE(png, info, (png_const_colorp)palette->rgb, COUNT(palette->rgb));

    /* The palette is in order of level, so differences are small. Noise has no repeats worth a search. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_compression_strategy(png, Z_RLE);
    png_set_compression_buffer_size(png, 1 << 16);

    png_write_info(png, info);
    for (int y = 0; y < image->box.height; y++)
        png_write_row(png, image->pixels + (size_t)y * image->box.width);
    png_write_end(png, NULL);
}

gsig_status plot_encode_png(const plot_item *image, const plot_palette *palette, plot_write_fn write, void *user)
{
    encoder e = { .write = write, .user = user };
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &e, on_error, NULL);
    png_infop info = png_create_info_struct(png);
    if (info) {
        png_set_write_fn(png, &e, on_write, on_flush);
        encode(png, info, image, palette);
    } else {
        e.status = plot_fail_memory();
    }
    png_destroy_write_struct(&png, &info);
    return e.status;
}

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

/* Text shows only on tones, so an unusually tall glyph cannot pass for data. */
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
        else
            paint_box(figure, &figure->items[i], canvas);
    }
    const plot_item page = { .box = { .width = figure->width, .height = figure->height }, .pixels = canvas };
    if (!status)
        status = plot_encode_png(&page, figure->palette, write_to_output, output);
    free(canvas);
    return status;
}
