/* Loads and saves whole arrays of any shape as .npy, through a small pinned buffer. */
#include "core/array.h"
#include "io/numpy/npy_header.h"
#include "io/raw/element.h"
#include "io/sink/output.h"

#include <gpusig/array_file.h>

#include <inttypes.h>
#include <string.h>

#define CHUNK ((size_t)4 << 20) /* bytes */

static const char *const descrs[] = {
    [GSIG_FLOAT32] = "<f4", [GSIG_FLOAT64] = "<f8", [GSIG_COMPLEX64] = "<c8", [GSIG_COMPLEX128] = "<c16",
    [GSIG_INT16] = "<i2",   [GSIG_INT32] = "<i4",   [GSIG_INT64] = "<i8",     [GSIG_BOOL] = "|b1",
    [GSIG_INT8] = "|i1",    [GSIG_UINT8] = "|u1",   [GSIG_UINT16] = "<u2",    [GSIG_UINT32] = "<u4",
};

static bool find_dtype(const char *descr, element *type, gsig_dtype *dtype)
{
    if (!element_from_descr(descr, type))
        return false;
    const char *code = descr + (strchr("<>|=", *descr) != NULL);
    for (*dtype = 0; (int)*dtype < COUNT(descrs); (*dtype)++)
        if (!strcmp(code, descrs[*dtype] + 1))
            return true;
    *dtype = GSIG_FLOAT32;
    return !strcmp(code, "f2");
}

/* Floating point is decoded as a signal is, but integers stay as they are. */
static gsig_status read_elements(input *in, element type, uint8_t *to, size_t count)
{
    const size_t size = count * (size_t)element_size(type), width = (size_t)type.width;
    size_t got = 0;
    int64_t decoded = 0;
    TRY(type.kind == 'f' ? element_read(in, type, to, (int64_t)count, &decoded) : input_read(in, to, size, &got));
    if (got + (size_t)decoded < size)
        return FAIL(GSIG_ERROR_DATA, "%s: truncated: it ends inside its array", in->name);
    for (size_t i = 0; type.kind == 'b' && i < got; i++)
        to[i] = to[i] != 0;
    for (size_t first = 0; type.big_endian && first < got; first += width) {
        for (uint8_t *low = to + first, *high = low + width - 1; low < high; low++, high--) {
            const uint8_t byte = *low;
            *low = *high;
            *high = byte;
        }
    }
    return GSIG_OK;
}

static gsig_status new_buffer(const gsig_array *array, void **buffer)
{
    return memory_alloc(array->ctx, MEMORY_PINNED, MIN(CHUNK, strided_bytes(&array->view)), buffer);
}

static gsig_status read_array(input *in, element type, gsig_array *array)
{
    const size_t size = strided_bytes(&array->view);
    void *buffer;
    gsig_status status = new_buffer(array, &buffer);
    for (size_t at = 0; !status && at < size; at += CHUNK) {
        const size_t part = MIN(CHUNK, size - at);
        status = read_elements(in, type, buffer, part / gsig_dtype_size(array->view.dtype));
        status = status ? status : memory_upload(array->ctx, array->view.data + at, buffer, part);
    }
    memory_free(array->ctx, MEMORY_PINNED, buffer);
    return status;
}

static gsig_status load(gsig_context *ctx, input *in, gsig_array **array)
{
    npy_header header;
    element type;
    gsig_dtype dtype;
    strided shape;
    TRY(npy_read_input_header(in, &header));
    input_settle(in);
    if (!find_dtype(header.descr, &type, &dtype))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: no dtype holds elements of type '%s'", in->name, header.descr);
    if (strided_dense(dtype, header.ndim, header.shape, &shape))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: %s", in->name, gsig_last_error());
    if (!input_is_pipe(in) && (in->size - in->position) / element_size(type) < strided_size(&shape))
        return FAIL(GSIG_ERROR_DATA, "%s: truncated: an array %s does not fit in %" PRId64 " bytes", in->name,
                    SHAPE_OF(&shape), in->size);

    for (int d = 0; header.fortran_order && d < shape.ndim; d++)
        shape.shape[d] = header.shape[shape.ndim - 1 - d];
    TRY(array_like(ctx, dtype, &shape, array));
    TRY(read_array(in, type, *array));
    return header.fortran_order ? gsig_array_transpose(*array, NULL, array) : GSIG_OK;
}

gsig_status gsig_array_load(gsig_context *ctx, const char *path, gsig_array **array)
{
    input in;
    const gsig_scope scope = gsig_scope_begin(ctx);
    gsig_status status = input_open(&in, path);
    status = status ? status : load(ctx, &in, array);
    input_close(&in);
    return scope_finish(scope, status, array);
}

static gsig_status write_array(gsig_output *output, const gsig_array *array)
{
    gsig_context *ctx = array->ctx;
    const strided *view = &array->view;
    const size_t size = strided_bytes(view);
    char header[NPY_HEADER_ROOM];
    void *buffer;
    TRY(gsig_output_write(output, header,
                          npy_format_header(header, descrs[view->dtype], false, view->ndim, view->shape)));
    gsig_status status = new_buffer(array, &buffer);
    for (size_t at = 0; !status && at < size; at += CHUNK) {
        const size_t part = MIN(CHUNK, size - at);
        status = ctx->backend->copy(ctx->queue, buffer, view->data + at, part);
        status = status ? status : gsig_context_sync(ctx);
        status = status ? status : gsig_output_write(output, buffer, part);
    }
    memory_free(ctx, MEMORY_PINNED, buffer);
    return status ? status : gsig_output_commit(output);
}

gsig_status gsig_array_save(const gsig_array *array, const char *path)
{
    gsig_array *dense;
    gsig_output *output = NULL;
    gsig_status status = gsig_array_contiguous(array, &dense);
    status = status ? status : output_open(&GSIG_OUTPUT_PARAMS(.path = path, .overwrite = true), NULL, NULL, &output);
    status = status ? status : write_array(output, dense);
    gsig_output_close(output);
    gsig_array_destroy(dense);
    return status;
}
