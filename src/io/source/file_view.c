#include "io/source/file_view.h"

#include <stdlib.h>

static gsig_status load(file_view *v, int64_t offset, size_t size)
{
    v->offset = offset;
    v->size = 0;
    if (size > v->capacity) {
        free(v->bytes);
        v->bytes = malloc(size);
        v->capacity = v->bytes ? size : 0;
    }
    return v->bytes ? input_read_at(v->input, offset, v->bytes, size, &v->size) : fail_memory();
}

gsig_status file_view_at(file_view *v, int64_t offset, size_t size, size_t ahead, const uint8_t **bytes)
{
    if (offset < v->offset || (size_t)(offset - v->offset) + size > v->size)
        TRY(load(v, offset, MAX(size, ahead)));
    if (size > v->size)
        return fail_changed(v->input->name);
    *bytes = v->bytes + (offset - v->offset);
    return GSIG_OK;
}

void file_view_free(file_view *v)
{
    free(v->bytes);
}
