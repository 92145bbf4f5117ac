#include "core/spill/queue.h"

#include "core/file.h"

#include <stdlib.h>
#include <unistd.h>

#define TAIL_SIZE (4 << 20)
#define HEAD_SIZE (1 << 16)

static gsig_status open_file(spill_queue *b)
{
    char *head = malloc(HEAD_SIZE);
    const gsig_status status = head ? file_open_spool(b->name, &b->fd) : fail_memory();
    if (status)
        free(head);
    else
        b->head = head;
    return status;
}

/* Frees at least half of a full tail. */
static gsig_status make_room(spill_queue *b)
{
    const int64_t dropped = b->begin - b->tail_begin;
    if (dropped >= TAIL_SIZE / 2) {
        memmove(b->tail, b->tail + dropped, (size_t)(TAIL_SIZE - dropped));
        b->tail_begin = b->begin;
        return GSIG_OK;
    }
    if (!b->head)
        TRY(open_file(b));
    if (dropped >= 0) /* nothing in the file is still waiting */
        b->file_begin = b->tail_begin;
    if (!file_write(b->fd, b->tail_begin - b->file_begin, b->tail, TAIL_SIZE))
        return fail_spool(b->name);
    b->tail_begin = b->end;
    return GSIG_OK;
}

gsig_status spill_queue_push(spill_queue *b, const void *data, size_t size)
{
    if (size && !b->tail)
        b->tail = malloc(TAIL_SIZE);
    if (size && !b->tail)
        return fail_memory();
    if (b->begin == b->end)
        b->tail_begin = b->end;
    for (size_t done = 0, n; done < size; done += n) {
        if (b->end - b->tail_begin == TAIL_SIZE)
            TRY(make_room(b));
        const size_t used = (size_t)(b->end - b->tail_begin);
        n = MIN(size - done, TAIL_SIZE - used);
        memcpy(b->tail + used, (const char *)data + done, n);
        b->end += (int64_t)n;
    }
    return GSIG_OK;
}

static gsig_status load_head(spill_queue *b, int64_t position)
{
    const ssize_t n = pread(b->fd, b->head, (size_t)MIN(HEAD_SIZE, b->tail_begin - position), position - b->file_begin);
    if (n <= 0)
        return fail_spool(b->name);
    b->head_begin = position;
    b->head_end = position + n;
    return GSIG_OK;
}

gsig_status spill_queue_peek(spill_queue *b, void *data, size_t size)
{
    const int64_t end = b->begin + (int64_t)size;
    for (int64_t at = b->begin, n; at < end; at += n) {
        const bool in_file = at < b->tail_begin;
        if (in_file && (at < b->head_begin || at >= b->head_end))
            TRY(load_head(b, at));
        n = (in_file ? MIN(end, b->head_end) : end) - at;
        memcpy((char *)data + (at - b->begin),
               in_file ? b->head + (at - b->head_begin) : b->tail + (at - b->tail_begin), (size_t)n);
    }
    return GSIG_OK;
}

gsig_status spill_queue_patch(spill_queue *b, int64_t position, const void *data, size_t size)
{
    const size_t in_file = (size_t)MIN(MAX(b->tail_begin - position, 0), (int64_t)size);
    if (in_file && !file_write(b->fd, position - b->file_begin, data, in_file))
        return fail_spool(b->name);
    if (in_file)
        b->head_end = b->head_begin;
    if (in_file < size)
        memcpy(b->tail + MAX(position - b->tail_begin, 0), (const char *)data + in_file, size - in_file);
    return GSIG_OK;
}

void spill_queue_free(spill_queue *b)
{
    if (b->head)
        close(b->fd);
    free(b->head);
    free(b->tail);
}
