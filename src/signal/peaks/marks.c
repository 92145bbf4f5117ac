#include "signal/peaks/marks.h"

gsig_status position_at(const gsig_array *positions, int64_t index, int64_t *position)
{
    gsig_array *element;
    TRY(gsig_array_index(positions, 0, index, &element));
    return gsig_array_to_host(element, position);
}

gsig_status cleared_bits(gsig_context *ctx, int64_t length, gsig_array **bits)
{
    return gsig_array_zeros(ctx, GSIG_UINT32, 1, (int64_t[]){ div_up(length, WORD_BITS) }, bits);
}

static gsig_status list_positions(gsig_context *ctx, marks_job job, gsig_array **positions)
{
    const int64_t groups = div_up(job.length, MARK_GROUP);
    int64_t count = 0;
    gsig_array *counts, *totals;
    TRY(gsig_array_empty(ctx, GSIG_UINT8, 1, &groups, &counts));
    job.counts = gsig_array_data(counts);
    TRY(RUN_ITEMS(ctx, tally, &job, groups));
    TRY(gsig_cumsum(counts, 0, &totals));
    if (groups)
        TRY(position_at(totals, -1, &count));

    TRY(gsig_array_empty(ctx, GSIG_INT64, 1, &count, positions));
    job.totals = gsig_array_data(totals);
    job.positions = gsig_array_data(*positions);
    return count ? RUN_ITEMS(ctx, list, &job, groups) : GSIG_OK;
}

gsig_status marked_positions(const gsig_array *marks, gsig_array **positions)
{
    const marks_job job = { .marks = gsig_array_data(marks), .length = gsig_array_size(marks) };
    return list_positions(marks->ctx, job, positions);
}

gsig_status bit_positions(const gsig_array *bits, gsig_array **positions)
{
    const marks_job job = { .bits = gsig_array_data(bits), .length = array_length(bits) * WORD_BITS };
    return list_positions(bits->ctx, job, positions);
}
