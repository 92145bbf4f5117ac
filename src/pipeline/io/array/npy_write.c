/* Writes NumPy's .npy, version 1: floating point in C order, behind a header that is filled in at the end. */
#include "core/format.h"
#include "pipeline/io/pcm.h"
#include "pipeline/io/writer.h"
#include "pipeline/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define HEADER_SIZE 128 /* room for any shape, and a multiple of 64, as NumPy aligns its data */
#define PREFIX_SIZE 10

static gsig_status write_header(writer *w)
{
    const bool complex = dtype_is_complex(w->format.dtype);
    char axes[48] = ""; /* past the first */
    if (w->format.media == GSIG_MEDIA_SPECTRA)
        snprintf(axes, sizeof(axes), " %d, %" PRId64, w->format.channels, w->format.bins);
    else if (w->format.channels > 1 || !source_is_flat(w->like))
        snprintf(axes, sizeof(axes), " %d", w->format.channels);

    char header[2 * HEADER_SIZE] = { '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - PREFIX_SIZE, 0 };
    const int used =
        PREFIX_SIZE + snprintf(header + PREFIX_SIZE, sizeof(header) - PREFIX_SIZE,
                               "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%" PRId64 ",%s), }",
                               complex ? 'c' : 'f', gsig_dtype_size(pcm_holder(w->type)) << complex, w->frames, axes);
    memset(header + used, ' ', sizeof(header) - (size_t)used);
    header[HEADER_SIZE - 1] = '\n';
    return output_write_at(w->output, 0, header, HEADER_SIZE);
}

static gsig_status npy_open(writer *w)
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

const writer_class writer_npy = { .open = npy_open, .write = npy_write, .finish = write_header };
