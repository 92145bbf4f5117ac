/* Encoding palette indices as a PNG.
 *
 * Compression is most of the time that a picture takes, so bands of rows are deflated side by side. Each ends on a
 * byte boundary, and together they make the one zlib stream that PNG asks for. libpng writes the chunks. */
#include "plot/figure.h"

#include "plot/common.h"
#include "plot/signature.h"

#include <png.h>
#include <stdlib.h>
#include <zlib.h>

#define BAND_BYTES 65536
#define FLUSH_ROOM 16 /* bytes for the empty block that ends a band, which deflateBound() leaves out */

typedef struct band {
    uint8_t *data; /* NULL if memory ran out */
    size_t size;
    uLong checksum; /* Adler-32 of the `raw_size` bytes that were compressed */
    size_t raw_size;
} band;

typedef struct encoder {
    const plot_item *image;
    band *bands;
    int n_bands, band_rows;
    plot_write_fn write;
    void *user;
    gsig_status status;
} encoder;

/* The palette is in order of level, so a pixel differs little from the one on its left. */
static void filter_row(const uint8_t *restrict row, size_t width, uint8_t *restrict out)
{
    *out++ = PNG_FILTER_VALUE_SUB;
    out[0] = row[0];
    for (size_t x = 1; x < width; x++)
        out[x] = (uint8_t)(row[x] - row[x - 1]);
}

/* Noise has no repeats worth a search: run-length coding alone is faster than zlib's level 1, and gives a smaller
 * file. */
static void deflate_band(const uint8_t *raw, bool last, band *b)
{
    z_stream z = { .next_in = (Bytef *)raw, .avail_in = (uInt)b->raw_size };
    if (deflateInit2(&z, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8, Z_RLE) != Z_OK)
        return;
    z.avail_out = (uInt)deflateBound(&z, z.avail_in) + FLUSH_ROOM;
    z.next_out = b->data = malloc(z.avail_out);
    if (b->data)
        deflate(&z, last ? Z_FINISH : Z_SYNC_FLUSH);
    b->size = z.total_out;
    b->checksum = adler32(1, raw, (uInt)b->raw_size);
    deflateEnd(&z);
}

static void compress_band(void *user, int index)
{
    const encoder *e = user;
    const bool last = index == e->n_bands - 1;
    const size_t width = (size_t)e->image->box.width, top = (size_t)index * e->band_rows;
    const size_t rows = last ? e->image->box.height - top : (size_t)e->band_rows;
    band *b = &e->bands[index];
    b->raw_size = rows * (width + 1);
    uint8_t *raw = malloc(b->raw_size);
    if (!raw)
        return;
    for (size_t y = 0; y < rows; y++)
        filter_row(e->image->pixels + (top + y) * width, width, raw + y * (width + 1));
    deflate_band(raw, last, b);
    free(raw);
}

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

static void write_pixels(png_structp png, const encoder *e)
{
    static const png_byte zlib_header[] = { 0x78, 0x01 };
    png_byte trailer[4];
    size_t size = sizeof(zlib_header) + sizeof(trailer);
    uLong checksum = 1;
    for (const band *b = e->bands; b < e->bands + e->n_bands; b++) {
        if (!b->data)
            png_error(png, "out of memory");
        size += b->size;
        checksum = adler32_combine(checksum, b->checksum, (z_off_t)b->raw_size);
    }
    png_save_uint_32(trailer, (png_uint_32)checksum);

    png_write_chunk_start(png, (png_const_bytep) "IDAT", (png_uint_32)size);
    png_write_chunk_data(png, zlib_header, sizeof(zlib_header));
    for (const band *b = e->bands; b < e->bands + e->n_bands; b++)
        png_write_chunk_data(png, b->data, b->size);
    png_write_chunk_data(png, trailer, sizeof(trailer));
    png_write_chunk_end(png);
}

static void write_chunks(png_structp png, png_infop info, encoder *e, const plot_palette *palette)
{
    if (setjmp(png_jmpbuf(png)))
        return;
    png_set_write_fn(png, e, on_write, on_flush);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)e->image->box.width, (png_uint_32)e->image->box.height, 8,
                 PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info_before_PLTE(png, info);
    png_write_chunk(png, (png_const_bytep) "tEXt", (png_const_bytep)PLOT_PNG_SIGNATURE, sizeof(PLOT_PNG_SIGNATURE) - 1);
    /* png_write_info() would call the write function once for each colour. */
    png_write_chunk(png, (png_const_bytep) "PLTE", (png_const_bytep)palette->rgb, sizeof(palette->rgb));
    write_pixels(png, e);
    png_write_chunk(png, (png_const_bytep) "IEND", NULL, 0);
}

gsig_status plot_encode_png(const plot_item *image, const plot_palette *palette, plot_write_fn write, void *user)
{
    encoder e = { .image = image, .band_rows = BAND_BYTES / (image->box.width + 1) + 1, .write = write, .user = user };
    e.n_bands = (image->box.height + e.band_rows - 1) / e.band_rows;
    e.bands = calloc((size_t)e.n_bands, sizeof(*e.bands));
    if (!e.bands)
        return plot_fail_memory();
    gsig_parallel_for(e.n_bands, PLOT_THREADS, compress_band, &e);

    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &e, on_error, NULL);
    png_infop info = png_create_info_struct(png);
    if (info)
        write_chunks(png, info, &e, palette);
    else
        e.status = plot_fail_memory();
    png_destroy_write_struct(&png, &info);
    for (int i = 0; i < e.n_bands; i++)
        free(e.bands[i].data);
    free(e.bands);
    return e.status;
}
