/* Writes NumPy's .npy, version 1: floating point, frame by frame, behind a header that is filled in at the end. An
 * input of (channels, frames) keeps that shape, which makes those same bytes Fortran order. */
#include "core/format.h"
#include "io/numpy/npy_header.h"
#include "io/numpy/npy_read.h"
#include "io/pcm.h"
#include "io/source/source.h"
#include "io/writer.h"

#include <stdio.h>

static gsig_status write_header(writer *w)
{
    const bool complex = dtype_is_complex(w->format.dtype), flat = w->format.channels == 1 && source_is_flat(w->like);
    const int ndim = w->format.media == GSIG_MEDIA_SPECTRA ? 3 : flat ? 1 : 2;
    const bool turned = ndim == 2 && npy_is_channels_first(w->origin);
    int64_t shape[3] = { [2] = w->format.bins };
    shape[turned] = w->frames;
    shape[!turned] = w->format.channels;
    char descr[24], header[NPY_HEADER_ROOM];
    snprintf(descr, sizeof(descr), "<%c%zu", complex ? 'c' : 'f', gsig_dtype_size(pcm_holder(w->type)) << complex);
    return output_write_at(w->output, 0, header, npy_format_header(header, descr, turned, ndim, shape));
}

static gsig_status npy_begin(writer *w)
{
    if (w->type != GSIG_SAMPLE_F32 && w->type != GSIG_SAMPLE_F64)
        return FAIL(GSIG_ERROR_INVALID, "%s: .npy is written as f32 or f64, not as integers", w->name);
    TRY(output_make_seekable(w->output));
    return write_header(w);
}

static gsig_status npy_write(writer *w, const void *data, size_t count)
{
    return gsig_output_write(w->output, data, count * gsig_dtype_size(pcm_holder(w->type)));
}

const writer_class writer_npy = {
    .open = npy_begin, .write = npy_write, .checkpoint = write_header, .finish = write_header
};
