/* Writes SigMF, as a pair of files or as an archive. The metadata is made last, when all of a pipe's annotations are
 * known; but it leads an archive if it can, so that a truncated archive is still readable. */
#include "io/archive/pack.h"
#include "io/sigmf/files.h"
#include "io/sigmf/meta.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STEM ((TAR_NAME_SIZE - (int)sizeof("/.sigmf-meta")) / 2) /* the longest STEM in STEM/STEM.sigmf-meta */

typedef struct sigmf_writer {
    raw_writer raw;
    char *meta;               /* the metadata's text, with no line end */
    gsig_output *meta_output; /* NULL once the metadata is written */
    int64_t header;           /* in an archive, the offset of the samples' tar header */
} sigmf_writer;

static const uint8_t zeros[3 * TAR_BLOCK];

static gsig_status start(writer *w)
{
    sigmf_writer *s = w->state;
    if (w->type == GSIG_SAMPLE_S24)
        return FAIL(GSIG_ERROR_INVALID, "%s: SigMF has no 24-bit samples; the types are s16, s32, f32 and f64",
                    w->name);
    element type = raw_choose(w);
    type.width += type.width == 3;
    s->meta_output = w->output;
    TRY(raw_start(w, type, w->output));
    return sigmf_meta_print(w, type, &s->meta); /* so that a failure comes early */
}

static gsig_status update_meta(writer *w)
{
    sigmf_writer *s = w->state;
    free(s->meta);
    s->meta = NULL;
    return sigmf_meta_print(w, s->raw.type, &s->meta);
}

static gsig_status write_meta(sigmf_writer *s)
{
    gsig_output *output = s->meta_output;
    s->meta_output = NULL;
    TRY(gsig_output_write(output, s->meta, strlen(s->meta)));
    return gsig_output_write(output, "\n", 1);
}

static gsig_status pair_open(writer *w)
{
    sigmf_writer *s = w->state;
    const sigmf_half half = sigmf_half_of(w->name);
    if (!half)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: a pair of SigMF files needs a name that ends in .sigmf-meta or .sigmf-data; the type sigmf is "
                    "one archive",
                    w->name);
    TRY(start(w));
    char path[PATH_MAX];
    gsig_output *other;
    TRY(sigmf_other_half(w->name, NULL, path));
    TRY(output_open_companion(w->output, path, &other));
    s->raw.output = half == SIGMF_DATA ? w->output : other;
    s->meta_output = half == SIGMF_META ? w->output : other;

    /* Write the metadata known so far, so that a partial pair can be read. */
    return output_is_partial(s->meta_output) ? gsig_output_write(s->meta_output, s->meta, strlen(s->meta)) : GSIG_OK;
}

static gsig_status pair_finish(writer *w)
{
    sigmf_writer *s = w->state;
    TRY(update_meta(w));
    if (output_is_partial(s->meta_output))
        TRY(output_restart_partial(s->meta_output));
    return write_meta(s);
}

/* Members take the archive's name if it fits in a header. */
static gsig_status write_header(writer *w, int64_t at, const char *extension, int64_t size)
{
    const char *stem = basename(w->name), *own = extension_of(stem);
    int length = own ? (int)(own - 1 - stem) : 0;
    if (!length || length > MAX_STEM || *stem == '.') {
        stem = "recording";
        length = (int)strlen(stem);
    }
    char name[2 * TAR_NAME_SIZE];
    snprintf(name, sizeof(name), "%.*s/%.*s.%s", length, stem, length, stem, extension);
    return pack_tar_header(w->output, at, name, size);
}

/* Pads with zeros to the end of this block, and then `blocks` more. */
static gsig_status pad(writer *w, int blocks)
{
    const int64_t size = output_size(w->output);
    return gsig_output_write(w->output, zeros, (size_t)((div_up(size, TAR_BLOCK) + blocks) * TAR_BLOCK - size));
}

static gsig_status archive_meta(writer *w)
{
    sigmf_writer *s = w->state;
    TRY(write_header(w, output_size(w->output), "sigmf-meta", (int64_t)strlen(s->meta) + 1));
    TRY(write_meta(s));
    return pad(w, 0);
}

static gsig_status archive_open(writer *w)
{
    sigmf_writer *s = w->state;
    TRY(start(w));
    TRY(output_make_seekable(w->output));
    if (!w->origin || gsig_source_describe(w->origin)->seekable)
        TRY(archive_meta(w));
    s->header = output_size(w->output);
    return pad(w, 1);
}

static gsig_status archive_finish(writer *w)
{
    const sigmf_writer *s = w->state;
    TRY(write_header(w, s->header, "sigmf-data", output_size(w->output) - s->header - TAR_BLOCK));
    if (s->meta_output) {
        TRY(pad(w, 0));
        TRY(update_meta(w));
        TRY(archive_meta(w));
    }
    return pad(w, 2);
}

static void sigmf_close(writer *w)
{
    free(((sigmf_writer *)w->state)->meta);
}

const writer_class writer_sigmf = {
    .state_size = sizeof(sigmf_writer),
    .open = pair_open,
    .write = raw_write,
    .finish = pair_finish,
    .close = sigmf_close,
};

const writer_class writer_sigmf_archive = {
    .state_size = sizeof(sigmf_writer),
    .defers = true,
    .open = archive_open,
    .write = raw_write,
    .finish = archive_finish,
    .close = sigmf_close,
};
