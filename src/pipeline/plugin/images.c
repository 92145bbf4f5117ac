/* A plugin operator on images, with the stages that convert frames to and from a pixel format that it takes. */
#include "pipeline/plugin/plugin.h"
#include "signal/image/image_op.h"
#include "signal/op/series.h"

#define DEFAULT_WORK 1e-9 /* seconds for a sample */

static gsig_status plan(gsig_op *op, const void *params)
{
    plugin_op *p = (plugin_op *)op;
    p->in = op->in;
    TRY(plugin_plan(p, params, image_work(&op->in, DEFAULT_WORK)));
    if (p->out.rate != p->in.rate || p->self.latency || p->self.tail || p->self.halo < 0)
        return FAIL(GSIG_ERROR_INVALID, "an operator on images keeps the rate, with no latency, tail or negative halo");
    if (gsig_pixels_name(p->out.pixels) && pixel_layout_of(p->out.pixels)->model != op_layout(op)->model)
        p->out.range = p->out.range == p->in.range ? GSIG_RANGE_AUTO : p->out.range;
    TRY(image_format_settle(&p->out));
    op->out = p->out;
    op->halo = op->out.height == op->in.height ? MIN(p->self.halo, op->in.height) : op->in.height;
    return GSIG_OK;
}

static gsig_status start(gsig_op *op)
{
    plugin_op *p = (plugin_op *)op;
    TRY(plugin_start(p));
    for (int i = 0; plugin_is_off_device(p) && i < 2; i++)
        TRY(plugin_alloc_buffer(p, i, image_size(i ? &op->out : &op->in)));
    return GSIG_OK;
}

static gsig_status call(plugin_op *p, const image_rows *rows)
{
    void *previous;
    gsig_rows_fn *make = p->self.on_gpu ? p->descriptor->rows_gpu : p->descriptor->rows_cpu;
    TRY(plugin_enter(p, &previous));
    TRY(plugin_leave(p, previous, make(&p->self, rows->in, rows->out, rows->begin, rows->end)));
    p->self.position += rows->end == rows->out->height;
    return GSIG_OK;
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    plugin_op *p = (plugin_op *)op;
    if (!plugin_is_off_device(p))
        return call(p, rows);

    const gsig_image in = image_packed(&op->in, p->buffers[0]), out = image_packed(&op->out, p->buffers[1]);
    const image_rows fetch = { rows->in, &in, rows->begin ? p->fetched : 0, gsig_op_rows_needed(op, rows->end) };
    if (fetch.begin < fetch.end)
        TRY(image_copy_planes(op, &fetch, 0));
    p->fetched = fetch.end;
    TRY(call(p, &(image_rows){ &in, &out, rows->begin, rows->end }));
    return image_copy_planes(op, &(image_rows){ &out, rows->out, rows->begin, rows->end }, 0);
}

const op_class plugin_images_class = {
    .size = sizeof(plugin_op),
    .plan = plan,
    .start = start,
    .reset = plugin_reset,
    .process = image_process,
    .process_rows = process_rows,
    .destroy = plugin_destroy,
};

/* Ranks what a conversion loses: colour is the worst, then alpha, depth and chroma's detail. Last come the changes
 * that only cost time. */
static int conversion_cost(const pixel_layout *from, const pixel_layout *to)
{
    const bool alpha_lost = from->channels[0] > IMAGE_ALPHA && to->channels[0] <= IMAGE_ALPHA;
    const int coarser = to->shift_x + to->shift_y - from->shift_x - from->shift_y;
    return 256 * (to->model == MODEL_GRAY && from->model != MODEL_GRAY) + 128 * alpha_lost +
           64 * (to->depth.peak < from->depth.peak) + 16 * MAX(coarser, 0) + 4 * (to->model != from->model) +
           2 * (to->depth.peak != from->depth.peak) + (coarser < 0);
}

static gsig_pixels choose_pixels(unsigned allowed, gsig_pixels given)
{
    gsig_pixels best = given;
    int least = allowed && !(allowed & GSIG_BIT(given)) ? INT32_MAX : 0;
    for (gsig_pixels each = 0; gsig_pixels_name(each); each++) {
        const int cost = conversion_cost(pixel_layout_of(given), pixel_layout_of(each));
        if (allowed & GSIG_BIT(each) && cost < least) {
            best = each;
            least = cost;
        }
    }
    return best;
}

/* Appends the operator `format`. With `like`, the levels get that format's meaning too. */
static gsig_status add_conversion(gsig_op *series, gsig_pixels pixels, const gsig_format *like)
{
    gsig_setting settings[3] = { { "pixels", gsig_pixels_name(pixels) } };
    int count = 1;
    if (like)
        settings[count++] = (gsig_setting){ "range", range_names[like->range] };
    if (like && like->matrix <= GSIG_MATRIX_YCGCO) /* the others have no name as an option */
        settings[count++] = (gsig_setting){ "matrix", matrix_names[like->matrix] };
    gsig_op *stage;
    TRY(gsig_op_create(NULL, op_format.info.name, settings, count, &series->out, &stage));
    return series_append(series, stage);
}

gsig_status plugin_build_images(void *params, const gsig_format *input, gsig_op **op)
{
    const plugin_class *c = ((const plugin_params *)params)->owner;
    const gsig_pixels pixels = choose_pixels(c->descriptor.pixels, input->pixels);
    if (pixels == input->pixels)
        return op_plan(&c->inner, params, input, op);

    gsig_op *inner;
    TRY(series_create(input, op));
    TRY(add_conversion(*op, pixels, NULL));
    TRY(op_plan(&c->inner, params, &(*op)->out, &inner));
    TRY(series_append(*op, inner));
    return (*op)->out.pixels == pixels ? add_conversion(*op, input->pixels, input) : GSIG_OK;
}
