#include "scroll.h"

#include <math.h>
#include <string.h>

#define PIECE_COLUMNS 64
#define PIECE_BYTES   (1 << 20)
#define MAX_WAITING   (1 << 29) /* bytes of columns from one piece */

static gsig_status choose_colours(GpusigScroll *s, const GpusigSettings *settings)
{
    const gsig_status status = gsig_colormap(settings->colormap, GPUSIG_LEVELS, (guint8 *)s->rgb);
    const guint8 *middle = s->rgb[GPUSIG_LEVELS / 2];
    const gboolean grey = middle[0] == middle[1] && middle[1] == middle[2];
    memcpy(s->rgb[GPUSIG_LEVELS], grey ? (guint8[]){ 88, 128, 168 } : (guint8[]){ 128, 128, 128 }, 3);
    s->lowest = settings->linear ? 0 : (gfloat)(settings->top - settings->range);
    s->per_level = (gfloat)(GPUSIG_LEVELS / (settings->linear ? pow(10, settings->top / 10) : settings->range));
    return status;
}

static gsig_status plan(GpusigScroll *s, const GpusigSettings *settings, gsig_format input)
{
    if (settings->channel > input.channels)
        return gsig_fail(GSIG_ERROR_INVALID, "there is no channel %d; the sound has %d", settings->channel,
                         input.channels);
    s->frame_size = gsig_format_frame_size(&input);
    s->channel_offset = (gsize)MAX(settings->channel - 1, 0) * gsig_dtype_size(input.dtype);
    input.channels = settings->channel ? 1 : input.channels;
    if (input.channels > s->height)
        return gsig_fail(GSIG_ERROR_INVALID, "%d channels do not fit a height of %d; set channel to draw one",
                         input.channels, s->height);
    gsig_sonogram_params params;
    const gsig_status status = gpusig_settings_params(settings, s->width, s->height / input.channels, &params);
    return status ? status : gsig_sonogram_create(NULL, &params, &input, &s->op);
}

static gsig_status allocate(GpusigScroll *s)
{
    const gsig_format *in = gsig_op_input_format(s->op), *out = gsig_op_output_format(s->op);
    const gsize column_size = gsig_format_frame_size(out);
    s->piece = (gint64)ceil(fmin(PIECE_COLUMNS * in->rate / out->rate, PIECE_BYTES / (gdouble)s->frame_size));
    if (gsig_op_max_output(s->op, s->piece) > (gint64)(MAX_WAITING / column_size))
        return gsig_fail(
            GSIG_ERROR_INVALID,
            "a window and a hop span %.0f columns, which is too many; lower nfft, hop or pixels-per-second",
            gsig_op_latency(s->op) * out->rate);
    s->waiting = g_array_new(FALSE, FALSE, (guint)column_size);
    s->samples = g_try_malloc((gsize)s->piece * gsig_format_frame_size(in));
    s->colours = g_try_malloc0_n((gsize)s->height, (gsize)s->width);
    return s->samples && s->colours ? GSIG_OK : gsig_fail(GSIG_ERROR_MEMORY, "out of memory");
}

gsig_status gpusig_scroll_open(GpusigScroll *s, GpusigCore *core, const GpusigSettings *settings,
                               const gsig_format *input, gint width, gint height)
{
    gpusig_scroll_close(s);
    *s = (GpusigScroll){ .width = width, .height = height };
    gsig_status status = choose_colours(s, settings);
    status = status ? status : plan(s, settings, *input);
    status = status ? status : allocate(s);
    status = status ? status : gpusig_core_open(core, s->op);
    status = status ? status : gsig_op_start(s->op, core->ctx);
    if (status)
        gpusig_scroll_close(s);
    return status;
}

void gpusig_scroll_close(GpusigScroll *s)
{
    g_clear_pointer(&s->op, gsig_op_destroy);
    g_clear_pointer(&s->waiting, g_array_unref);
    g_clear_pointer(&s->samples, g_free);
    g_clear_pointer(&s->colours, g_free);
}

gsig_status gpusig_scroll_restart(GpusigScroll *s)
{
    g_array_set_size(s->waiting, 0);
    s->shown = 0;
    return gsig_op_reset(s->op);
}

void gpusig_scroll_blank(GpusigScroll *s)
{
    if (s->colours)
        memset(s->colours, 0, (gsize)s->width * (gsize)s->height);
}

static gchar *waiting_column(const GpusigScroll *s, guint index)
{
    return s->waiting->data + (gsize)index * g_array_get_element_size(s->waiting);
}

/* Runs the operator on `in`, or drains it if `in` is NULL, and queues the columns. */
static gsig_status run(GpusigScroll *s, const gsig_block *in)
{
    const guint before = s->waiting->len, room = in ? (guint)gsig_op_max_output(s->op, in->frames) : PIECE_COLUMNS;
    g_array_set_size(s->waiting, before + room);
    gsig_block out = GSIG_BLOCK(.data = waiting_column(s, before), .capacity = room);
    const gsig_status status = in ? gsig_op_process_host(s->op, in, &out) : gsig_op_drain_host(s->op, &out);
    g_array_set_size(s->waiting, before + (guint)out.frames);
    return status;
}

gsig_status gpusig_scroll_feed(GpusigScroll *s, const guint8 *data, gint64 frames)
{
    const gsize size = gsig_format_frame_size(gsig_op_input_format(s->op));
    if (!data)
        memset(s->samples, 0, (gsize)frames * size);
    else if (size == s->frame_size)
        memcpy(s->samples, data, (gsize)frames * size);
    else
        for (gsize i = 0; i < (gsize)frames; i++)
            memcpy(s->samples + i * size, data + i * s->frame_size + s->channel_offset, size);
    return run(s, &GSIG_BLOCK(.data = s->samples, .frames = frames));
}

gsig_status gpusig_scroll_drain(GpusigScroll *s, gboolean *more)
{
    const guint before = s->waiting->len;
    const gsig_status status = run(s, NULL);
    *more = s->waiting->len > before;
    return status;
}

static guint8 colour_of(const GpusigScroll *s, gfloat level)
{
    const gfloat exact = (level - s->lowest) * s->per_level;
    return isnan(exact) ? GPUSIG_LEVELS : (guint8)CLAMP(exact, 0, GPUSIG_LEVELS - 1);
}

static void paint(GpusigScroll *s, gconstpointer column)
{
    const gsig_format *format = gsig_op_output_format(s->op);
    const gfloat *levels = column;
    for (gint64 panel = 0; panel < format->channels; panel++)
        for (gint64 row = (panel + 1) * format->bins - 1; row >= panel * format->bins; row--)
            s->colours[row * s->width + s->oldest] = colour_of(s, *levels++);
    s->oldest = (s->oldest + 1) % s->width;
}

gboolean gpusig_scroll_to(GpusigScroll *s, gdouble seconds)
{
    const gdouble missing = floor(seconds * gsig_op_output_format(s->op)->rate + 1e-6) - (gdouble)s->shown;
    const guint count = (guint)CLAMP(missing, 0, s->waiting->len);
    for (guint i = 0; i < count; i++)
        paint(s, waiting_column(s, i));
    if (count)
        g_array_remove_range(s->waiting, 0, count);
    s->shown += count;
    return count >= missing;
}

static void look_up(const guint8 *colours, gint count, const guint32 *palette, guint32 *pixels)
{
    for (gint x = 0; x < count; x++)
        pixels[x] = palette[colours[x]];
}

void gpusig_scroll_render(const GpusigScroll *s, GstVideoFrame *frame)
{
    guint32 palette[GPUSIG_LEVELS + 1];
    memset(palette, 0xff, sizeof(palette));
    for (gint i = 0; i <= GPUSIG_LEVELS; i++)
        for (gint c = 0; c < 3; c++)
            ((guint8 *)&palette[i])[GST_VIDEO_FRAME_COMP_POFFSET(frame, c)] = s->rgb[i][c];

    const gint older = s->width - s->oldest;
    for (gsize y = 0; y < (gsize)s->height; y++) {
        const guint8 *ring = s->colours + y * (gsize)s->width;
        guint32 *row = (guint32 *)frame->data[0] + y * (gsize)GST_VIDEO_FRAME_PLANE_STRIDE(frame, 0) / sizeof(*row);
        look_up(ring + s->oldest, older, palette, row);
        look_up(ring, s->oldest, palette, row + older);
    }
}

GstClockTime gpusig_scroll_latency(const GpusigScroll *s)
{
    return (GstClockTime)round((gsig_op_latency(s->op) - 1 / gsig_op_output_format(s->op)->rate) * GST_SECOND);
}
