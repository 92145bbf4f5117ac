/* Writes through libsndfile. Integers reach it already rounded and saturated: its own conversion wraps, or rounds
 * differently from one version to the next. */
#include "pipeline/io/pcm.h"
#include "pipeline/io/sndfile_common.h"
#include "pipeline/io/writer.h"

#include <stdio.h>

#define RUN 4096 /* frames a call; libvorbis takes stack in proportion */

typedef struct sndfile_writer {
    SNDFILE *file;
    int64_t position;
    bool abandoned;
    gsig_status status; /* of the output: a callback cannot return it */
} sndfile_writer;

static sf_count_t io_size(void *user)
{
    return output_size(((writer *)user)->output);
}

static sf_count_t io_tell(void *user)
{
    return ((sndfile_writer *)((writer *)user)->state)->position;
}

static sf_count_t io_seek(sf_count_t offset, int whence, void *user)
{
    sndfile_writer *s = ((writer *)user)->state;
    s->position = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? s->position : io_size(user));
    return s->position;
}

static sf_count_t io_write(const void *data, sf_count_t size, void *user)
{
    const writer *w = user;
    sndfile_writer *s = w->state;
    if (!s->status && !s->abandoned)
        s->status = output_write_at(w->output, s->position, data, (size_t)size);
    s->position += size;
    return size; /* not every encoder cleans up after a short write */
}

/* Gives libsndfile's code for the whole format. */
static gsig_status choose_format(writer *w, int *format)
{
    static const int subtypes[] = {
        [GSIG_SAMPLE_S16] = SF_FORMAT_PCM_16, [GSIG_SAMPLE_S24] = SF_FORMAT_PCM_24,
        [GSIG_SAMPLE_S32] = SF_FORMAT_PCM_32, [GSIG_SAMPLE_F32] = SF_FORMAT_FLOAT,
        [GSIG_SAMPLE_F64] = SF_FORMAT_DOUBLE,
    };
    const bool lossy = w->variant & SF_FORMAT_SUBMASK, flac = w->variant == SF_FORMAT_FLAC;
    if (flac && w->type > GSIG_SAMPLE_S24)
        return FAIL(GSIG_ERROR_INVALID, "%s: FLAC is written as s16 or s24", w->name);
    *format = w->variant | (lossy ? 0 : subtypes[w->type]);
    return GSIG_OK;
}

/* libsndfile's own words for these are "Format not recognised" and the like. */
static gsig_status fail_format(const writer *w, const char *cause)
{
    static const struct {
        int variant;
        const char *limits;
    } codecs[] = {
        { SF_FORMAT_FLAC, "FLAC takes up to 8 channels, at up to 65535 Hz or in tens to 655350" },
        { SF_FORMAT_OGG | SF_FORMAT_VORBIS, "Vorbis takes up to 255 channels, at up to 200 kHz" },
        { SF_FORMAT_OGG | SF_FORMAT_OPUS, "Opus takes up to 255 channels, at 8, 12, 16, 24 or 48 kHz" },
        { SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, "MP3 takes 1 or 2 channels, at the usual rates from 8 to 48 kHz" },
    };
    for (int i = 0; i < COUNT(codecs); i++)
        if (codecs[i].variant == w->variant)
            cause = codecs[i].limits;
    return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: cannot write %d channel%s at %.0f Hz: %s", w->name, w->format.channels,
                w->format.channels == 1 ? "" : "s", w->format.rate, cause);
}

static gsig_status sndfile_create(writer *w)
{
    sndfile_writer *s = w->state;
    SF_INFO info = { .samplerate = (int)w->format.rate, .channels = w->format.channels };
    TRY(choose_format(w, &info.format));
    if ((w->variant & SF_FORMAT_TYPEMASK) != SF_FORMAT_OGG)
        TRY(output_make_seekable(w->output));
    else if (info.channels > 255 || info.samplerate > 200000) /* libsndfile would crash on closing */
        return fail_format(w, "");

    sndfile_error error;
    const SF_VIRTUAL_IO io = { .get_filelen = io_size, .seek = io_seek, .write = io_write, .tell = io_tell };
    s->file = sndfile_open(io, SFM_WRITE, &info, w, &error);
    TRY(s->status);
    if (!s->file)
        return fail_format(w, error.text);

    /* A PEAK chunk holds the time of day. Some encoders start only with the header, and so fail only there. */
    sf_command(s->file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
    if (w->variant == SF_FORMAT_FLAC)
        sf_command(s->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
    return s->status;
}

static gsig_status sndfile_write(writer *w, const void *data, size_t count)
{
    const sndfile_writer *s = w->state;
    const gsig_dtype dtype = pcm_holder(w->type);
    const size_t step = RUN * (size_t)w->format.channels;
    for (size_t i = 0; i < count; i += step) {
        const void *run = (const char *)data + i * gsig_dtype_size(dtype);
        const sf_count_t n = (sf_count_t)MIN(count - i, step);
        const sf_count_t done = dtype == GSIG_INT16     ? sf_write_short(s->file, run, n)
                                : dtype == GSIG_INT32   ? sf_write_int(s->file, run, n)
                                : dtype == GSIG_FLOAT32 ? sf_write_float(s->file, run, n)
                                                        : sf_write_double(s->file, run, n);
        TRY(s->status);
        if (done != n)
            return fail_format(w, sf_strerror(s->file));
    }
    if (w->variant == SF_FORMAT_AIFF && output_size(w->output) > UINT32_MAX)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: AIFF ends at 4 GiB; write .wav, .w64 or .caf", w->name);
    return GSIG_OK;
}

/* The compressed formats can be read without a length, and their encoders write the header themselves. */
static gsig_status sndfile_checkpoint(writer *w)
{
    const sndfile_writer *s = w->state;
    if (w->variant != SF_FORMAT_FLAC && !(w->variant & SF_FORMAT_SUBMASK))
        sf_command(s->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
    return s->status;
}

static gsig_status sndfile_finish(writer *w)
{
    sndfile_writer *s = w->state;
    if (!w->frames && w->variant & SF_FORMAT_SUBMASK)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: there are no frames, and a lossy file cannot be empty", w->name);
    const int code = sf_close(s->file);
    s->file = NULL;
    TRY(s->status);
    return code ? FAIL(GSIG_ERROR_IO, "%s: %s", w->name, sf_error_number(code)) : GSIG_OK;
}

static void sndfile_abandon(writer *w)
{
    sndfile_writer *s = w->state;
    s->abandoned = true;
    if (s->file)
        sf_close(s->file);
}

const writer_class writer_sndfile = {
    .state_size = sizeof(sndfile_writer),
    .audio = true,
    .open = sndfile_create,
    .write = sndfile_write,
    .checkpoint = sndfile_checkpoint,
    .finish = sndfile_finish,
    .close = sndfile_abandon,
};
