/* Interlaced frames. Each field has an operator of its own, which reads and writes every other row in place. */
#include "signal/image/image_op.h"

#include <stdlib.h>

#define PERIOD 4 /* rows of a frame in which each field has one row of 4:2:0 chroma */

typedef struct fields {
    gsig_op op;
    gsig_op *parts[2];
} fields;

static gsig_status start(gsig_op *op)
{
    for (int i = 0; i < 2; i++)
        TRY(gsig_op_start(((fields *)op)->parts[i], op->ctx));
    return GSIG_OK;
}

static gsig_status reset(gsig_op *op)
{
    for (int i = 0; i < 2; i++)
        TRY(gsig_op_reset(((fields *)op)->parts[i]));
    return GSIG_OK;
}

static int rows_needed(const gsig_op *op, int rows)
{
    const fields *f = (const fields *)op;
    return MAX(gsig_op_rows_needed(f->parts[0], rows), gsig_op_rows_needed(f->parts[1], rows));
}

static int whole_periods(const gsig_op *op, int rows)
{
    return (int)MIN(div_up(rows, PERIOD) * PERIOD, op->out.height);
}

/* Works ahead to the end of a period, which rows_needed() allows for. */
static gsig_status process_rows(gsig_op *op, const image_rows *asked)
{
    const image_rows rows = { asked->in, asked->out, whole_periods(op, asked->begin), whole_periods(op, asked->end) };
    for (int i = 0; i < 2; i++) {
        gsig_op *part = ((fields *)op)->parts[i];
        if (field_rows(part, rows.begin) < field_rows(part, rows.end))
            TRY(part->class->process_rows(part, &rows));
    }
    return GSIG_OK;
}

static void destroy(gsig_op *op)
{
    for (int i = 0; i < 2; i++)
        gsig_op_destroy(((fields *)op)->parts[i]);
}

static const op_class op_fields = {
    IMAGE_OPERATOR("fields", NULL), .start = start,     .reset = reset, .process_rows = process_rows,
    .rows_needed = rows_needed,     .destroy = destroy,
};

gsig_status image_split_fields(gsig_op **op, const void *params)
{
    gsig_op *whole = *op;
    if (MIN(whole->in.height, whole->out.height) < PERIOD)
        return GSIG_OK;
    fields *f = calloc(1, sizeof(*f));
    if (!f)
        return fail_memory();
    const op_class *class = whole->class;
    f->op = (gsig_op){ .class = &op_fields, .in = whole->in, .out = whole->out, .work = whole->work };
    gsig_op_destroy(whole);
    *op = &f->op;

    for (int i = 0; i < 2; i++) {
        gsig_op *part = f->parts[i] = calloc(1, class->size);
        if (!part)
            return fail_memory();
        *part = (gsig_op){ .class = class, .in = f->op.in, .out = f->op.in, .field = i ? FIELD_BOTTOM : FIELD_TOP };
        TRY(class->plan(part, params));
    }
    return GSIG_OK;
}
