/* The operator rotate. It only moves samples, so the siting of chroma turns with the picture. */
#include "kernels/image/turn.h"
#include "signal/image/image_op.h"

#include <inttypes.h>

typedef struct rotate_params {
    size_t struct_size;
    int64_t degrees;
    bool mirror;
} rotate_params;

typedef struct rotate {
    gsig_op op;
    turn_job job;
} rotate;

/* The offset of the first chroma sample, once an axis of `side` pixels is reversed. */
static double reversed_offset(double offset, int side)
{
    return 1 - side % 2 - offset;
}

static gsig_siting turned_siting(const gsig_format *in, const turn_job *job)
{
    pixel_offset at = chroma_offset(in);
    at.x = job->flips_x ? reversed_offset(at.x, in->width) : at.x;
    at.y = !pixel_layout_of(in->pixels)->shift_y ? 0.5 : job->flips_y ? reversed_offset(at.y, in->height) : at.y;
    return siting_at(job->transposes ? (pixel_offset){ at.y, at.x } : at);
}

/* Fields that become columns can no longer be told apart. */
static gsig_scan turned_scan(const gsig_format *in, const turn_job *job)
{
    if (job->transposes || !in->scan)
        return GSIG_SCAN_PROGRESSIVE;
    const bool swaps = job->flips_y && in->height % 2 == 0;
    return swaps == (in->scan == GSIG_SCAN_TOP_FIRST) ? GSIG_SCAN_BOTTOM_FIRST : GSIG_SCAN_TOP_FIRST;
}

static gsig_status plan(gsig_op *op, const void *params)
{
    const rotate_params *p = params;
    const pixel_layout *layout = op_layout(op);
    if (p->degrees % 90)
        return FAIL(GSIG_ERROR_INVALID, "degrees is %" PRId64 "; it must be a multiple of 90", p->degrees);
    const int quarters = (int)(p->degrees / 90 + 4) % 4;
    turn_job *job = &((rotate *)op)->job;
    job->transposes = quarters % 2;
    job->flips_x = (quarters >= 2) != (p->mirror && !job->transposes);
    job->flips_y = (quarters == 1 || quarters == 2) != (p->mirror && job->transposes);
    if (job->transposes && layout->shift_x != layout->shift_y)
        return FAIL(GSIG_ERROR_INVALID, "4:2:2 cannot be turned on its side; put format=%s first",
                    layout->depth.bytes == 1 ? "yuv444p" : "yuv444p10");

    if (job->transposes) {
        op->out.width = op->in.height;
        op->out.height = op->in.width;
        op->out.pixel_aspect = 1 / op->in.pixel_aspect;
    }
    op->out.siting = layout->shift_x ? turned_siting(&op->in, job) : op->in.siting;
    op->out.scan = turned_scan(&op->in, job);
    op->halo = job->transposes || job->flips_y ? op->in.height : 0;
    op->work = image_work(&op->in, 1e-9);
    return GSIG_OK;
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    turn_job *job = &((rotate *)op)->job;
    job->pass = image_pass_of(op, rows);
    return context_check(op->ctx, CONTEXT_KERNELS(op->ctx, turn)->run(job, op->ctx->queue));
}

static const option options[] = {
    OPTION(rotate_params, degrees, .type = GSIG_OPTION_INT, .min = -270, .max = 270,
           .help = "Clockwise, in steps of 90"),
    OPTION(rotate_params, mirror, .type = GSIG_OPTION_BOOL, .help = "Then swap left and right"),
};

static void effects(const void *params, op_effects *e)
{
    const rotate_params *p = params;
    if (p->degrees || p->mirror)
        e->traits |= GSIG_OP_CHANGES_COLOURS | GSIG_OP_CHANGES_SCAN; /* the chroma siting turns too */
    if (p->degrees % 180)
        e->traits |= GSIG_OP_CHANGES_SIZE;
}

const op_class op_rotate = {
    IMAGE_OPERATOR("rotate", "Turn by quarters, or mirror"),
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(rotate_params){ sizeof(rotate_params), .degrees = 0 },
    .effects = effects,
    .size = sizeof(rotate),
    .plan = plan,
    .process_rows = process_rows,
};
