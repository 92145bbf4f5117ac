/* Choosing a container, and asking what it can hold. */
#include "core/format.h"
#include "io/formats.h"
#include "io/source/source.h"
#include "util/extension.h"

#include <gpusig/source.h>

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

const char *extension_of(const char *path)
{
    const char *dot = extension_dot(path);
    return dot ? dot + 1 : NULL;
}

const container *format_container(const char *extension)
{
    for (const file_format *f = file_formats; f->name; f++)
        for (const container *c = f->extensions; c && c->extension; c++)
            if (!strcasecmp(extension, c->extension))
                return c;
    return NULL;
}

gsig_status container_find(const char *name, const char *extension, const container **found)
{
    extension = extension ? extension : extension_of(name);
    *found = extension ? format_container(extension) : file_formats->extensions;
    if (*found)
        return GSIG_OK;
    char known[400] = "";
    for (const file_format *f = file_formats; f->name; f++)
        for (const container *c = f->extensions; c && c->extension; c++)
            snprintf(known + strlen(known), sizeof(known) - strlen(known), " .%s", c->extension);
    return FAIL(GSIG_ERROR_INVALID, "%s: cannot write .%s; the choices are%s; `gsig_transcode_run()` writes video",
                name, extension, known);
}

gsig_status container_check(const container *c, const char *name, const gsig_format *f, const gsig_source *origin)
{
    if (f->media == GSIG_MEDIA_IMAGES)
        return FAIL(GSIG_ERROR_INVALID, "%s: a sink's file cannot hold images", name);
    const char *advice = f->media == GSIG_MEDIA_SAMPLES ? "; write .npy, .cf32 or .sigmf" : ", not spectra; write .npy";
    if (c->real && (f->media != GSIG_MEDIA_SAMPLES || dtype_is_complex(f->dtype)))
        return FAIL(GSIG_ERROR_INVALID, "%s: .%s holds only real samples%s", name, c->extension, advice);
    if (!c->writer->audio)
        return GSIG_OK;
    const bool paired = dtype_is_complex(f->dtype) && origin && source_params(origin)->iq;
    if (f->media != GSIG_MEDIA_SAMPLES || (dtype_is_complex(f->dtype) && !paired))
        return FAIL(GSIG_ERROR_INVALID, "%s: an audio file holds only real samples%s%s", name, advice,
                    failure_phrase(f->media == GSIG_MEDIA_SAMPLES ? "; if the input is I and Q, give `iq`" : ""));
    const int channels = f->channels * (1 + paired);
    if (channels > GSIG_MAX_FILE_CHANNELS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: %d channels; an audio file has at most %d", name, channels,
                    GSIG_MAX_FILE_CHANNELS);
    if (f->rate != floor(f->rate) || f->rate > INT32_MAX)
        return FAIL(GSIG_ERROR_UNSUPPORTED,
                    "%s: an audio file's rate is a whole number of hertz up to %d, not %.12g; write .npy", name,
                    INT32_MAX, f->rate);
    return GSIG_OK;
}

gsig_sample_type container_choose(const container *c, gsig_sample_type asked, gsig_sample_type own)
{
    if (c->chooses)
        return asked != GSIG_SAMPLE_AUTO ? asked : c->most;
    if (c->wide)
        return GSIG_SAMPLE_F64;
    if (c->lossy)
        return GSIG_SAMPLE_F32;
    if (asked != GSIG_SAMPLE_AUTO)
        return asked;
    if (c->floating)
        return own == GSIG_SAMPLE_S32 ? GSIG_SAMPLE_F64 : MAX(own, GSIG_SAMPLE_F32);
    return c->most ? MIN(own, c->most) : own;
}
