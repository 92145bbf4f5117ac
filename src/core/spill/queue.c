#include "core/spill/queue.h"

#define TAIL_SIZE (4 << 20)
#define HEAD_SIZE (1 << 16)

/* Frees at least half of a full tail. */
static gsig_status make_room(spill_queue *q)
{
    const int64_t dropped = q->begin - q->tail_begin;
    if (dropped >= TAIL_SIZE / 2) {
        memmove(q->tail, q->tail + dropped, (size_t)(TAIL_SIZE - dropped));
        q->tail_begin = q->begin;
        return GSIG_OK;
    }
    if (!q->head && !(q->head = malloc(HEAD_SIZE)))
        return fail_memory();
    if (dropped >= 0) /* nothing in the file is still waiting */
        q->file_begin = q->tail_begin;
    TRY(spill_file_write(&q->file, q->tail_begin - q->file_begin, q->tail, TAIL_SIZE));
    q->tail_begin = q->end;
    return GSIG_OK;
}

gsig_status spill_queue_push(spill_queue *q, const void *data, size_t size)
{
    if (size && !q->tail)
        q->tail = malloc(TAIL_SIZE);
    if (size && !q->tail)
        return fail_memory();
    if (q->begin == q->end)
        q->tail_begin = q->end;
    for (size_t done = 0, n; done < size; done += n) {
        if (q->end - q->tail_begin == TAIL_SIZE)
            TRY(make_room(q));
        const size_t used = (size_t)(q->end - q->tail_begin);
        n = MIN(size - done, TAIL_SIZE - used);
        memcpy(q->tail + used, (const char *)data + done, n);
        q->end += (int64_t)n;
    }
    return GSIG_OK;
}

static gsig_status load_head(spill_queue *q, int64_t position)
{
    const int64_t n = MIN(HEAD_SIZE, q->tail_begin - position);
    TRY(spill_file_read(&q->file, position - q->file_begin, q->head, (size_t)n));
    q->head_begin = position;
    q->head_end = position + n;
    return GSIG_OK;
}

gsig_status spill_queue_peek(spill_queue *q, void *data, size_t size)
{
    const int64_t end = q->begin + (int64_t)size;
    for (int64_t at = q->begin, n; at < end; at += n) {
        const bool in_file = at < q->tail_begin;
        if (in_file && (at < q->head_begin || at >= q->head_end))
            TRY(load_head(q, at));
        n = (in_file ? MIN(end, q->head_end) : end) - at;
        memcpy((char *)data + (at - q->begin),
               in_file ? q->head + (at - q->head_begin) : q->tail + (at - q->tail_begin), (size_t)n);
    }
    return GSIG_OK;
}

gsig_status spill_queue_patch(spill_queue *q, int64_t position, const void *data, size_t size)
{
    const size_t in_file = (size_t)MIN(MAX(q->tail_begin - position, 0), (int64_t)size);
    if (in_file) {
        TRY(spill_file_write(&q->file, position - q->file_begin, data, in_file));
        q->head_end = q->head_begin;
    }
    if (in_file < size)
        memcpy(q->tail + MAX(position - q->tail_begin, 0), (const char *)data + in_file, size - in_file);
    return GSIG_OK;
}

void spill_queue_free(spill_queue *q)
{
    spill_file_close(&q->file);
    free(q->head);
    free(q->tail);
}
