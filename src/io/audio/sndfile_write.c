/* Writes through libsndfile. Integers are rounded and saturated beforehand, since libsndfile's own conversion wraps, or
 * rounds differently from one version to the next. */
#include "io/audio/bit_rate.h"
#include "io/audio/metadata/schemes.h"
#include "io/audio/ogg.h"
#include "io/pcm.h"
#include "io/source/source.h"

#include <stdio.h>

#define RUN           4096  /* frames per call; libvorbis takes stack in proportion */
#define MAX_SURROUND  8     /* the most channels that Vorbis and Opus have a layout for */
#define OPUS_RATE     48000 /* the rate at which every Opus stream is decoded */
#define VORBIS_NO_LFE 39999 /* hertz: the highest rate at which libvorbis does not take six channels for 5.1 */

/* Metadata is spliced into the file at one offset, unknown to libsndfile, which can itself write only a little
 * metadata. */
typedef struct splice {
    int64_t at, removed, inserted;
} splice;

typedef struct sndfile_writer {
    SNDFILE *file;
    int64_t position, size; /* as libsndfile sees them */
    splice splice;
    ogg_editor ogg; /* used in place of the splice, if ogg.output is set */
    channel_order order;
    float *reordered; /* RUN frames, if there is an order */
    bool abandoned;
    gsig_status status; /* the output's status, which a callback cannot return */
} sndfile_writer;

static sf_count_t io_size(void *user)
{
    return ((sndfile_writer *)((writer *)user)->state)->size;
}

static sf_count_t io_tell(void *user)
{
    return ((sndfile_writer *)((writer *)user)->state)->position;
}

static sf_count_t io_seek(sf_count_t offset, int whence, void *user)
{
    sndfile_writer *s = ((writer *)user)->state;
    s->position = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? s->position : s->size);
    return s->position;
}

static gsig_status write_around(gsig_output *output, splice s, int64_t position, const char *data, int64_t size)
{
    const int64_t before = MIN(s.at - position, size), skipped = MAX(s.at + s.removed - position, 0);
    if (before > 0)
        TRY(output_write_at(output, position, data, (size_t)before));
    if (skipped >= size)
        return GSIG_OK;
    return output_write_at(output, position + skipped + s.inserted - s.removed, data + skipped,
                           (size_t)(size - skipped));
}

static sf_count_t io_write(const void *data, sf_count_t size, void *user)
{
    const writer *w = user;
    sndfile_writer *s = w->state;
    if (!s->status && !s->abandoned)
        s->status = s->ogg.output ? ogg_editor_write(&s->ogg, data, (size_t)size)
                                  : write_around(w->output, s->splice, s->position, data, size);
    s->position += size;
    s->size = MAX(s->size, s->position);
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

/* Fails with the codec's limits, since libsndfile says only "Format not recognised" and the like. */
static gsig_status fail_format(const writer *w, const char *cause)
{
    static const struct {
        int variant;
        const char *limits;
    } codecs[] = {
        { SF_FORMAT_FLAC, "FLAC takes up to 8 channels, at up to 65535 Hz, or at a multiple of 10 Hz up to 655350" },
        { SF_FORMAT_OGG | SF_FORMAT_VORBIS, "Vorbis takes up to 255 channels, at up to 200 kHz" },
        { SF_FORMAT_OGG | SF_FORMAT_OPUS, "Opus takes up to 255 channels, at 8, 12, 16, 24 or 48 kHz" },
        { SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, "MP3 takes 1 or 2 channels, at the usual rates from 8 to 48 kHz" },
    };
    for (int i = 0; i < COUNT(codecs); i++)
        if (codecs[i].variant == w->variant)
            cause = codecs[i].limits;
    return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: cannot write %d channel%s at %.0f Hz: %s", w->name, audio_channels(w),
                audio_channels(w) == 1 ? "" : "s", w->format.rate, cause);
}

static void put_id3(buffer *b, kept *k)
{
    id3_write(b, k, true);
}

/* Call after libsndfile has first written its header. Its later writes are placed around the splice. */
static gsig_status insert_metadata(writer *w)
{
    static const struct {
        int major;
        unsigned kinds;
        kept_writer *write;
        int64_t at;
    } schemes[] = {
        { SF_FORMAT_AIFF, 1U << CHUNK_AIFF | 1U << CHUNK_ID3, aiff_write, 12 }, /* the first chunk */
        { SF_FORMAT_CAF, 1U << CHUNK_CAF, caf_write, 52 },                      /* after the desc chunk */
        { SF_FORMAT_FLAC, 1U << CHUNK_COMMENT, flac_write, 42 },                /* after STREAMINFO */
        { SF_FORMAT_MPEG, 1U << CHUNK_ID3, put_id3, 0 },
    };
    sndfile_writer *s = w->state;
    const int major = w->variant & SF_FORMAT_TYPEMASK;
    int i = 0;
    while (i < COUNT(schemes) && schemes[i].major != major)
        i++;
    if (i == COUNT(schemes))
        return GSIG_OK;

    buffer b = { .big_endian = true };
    gsig_status status = kept_write(&b, w, w->format.rate, schemes[i].kinds, schemes[i].write);
    if (!status && b.size) {
        const int64_t at = schemes[i].at;
        s->splice = (splice){ at, major == SF_FORMAT_FLAC ? s->size - at : 0, (int64_t)b.size };
        status = output_write_at(w->output, at, b.data, b.size);
    }
    return buffer_close(&b, status);
}

/* Brings the sizes in the header up to date. The compressed formats can be read without a length, and their encoders
 * write the header themselves. */
static gsig_status update_header(writer *w)
{
    const sndfile_writer *s = w->state;
    if (s->file && w->variant != SF_FORMAT_FLAC && !(w->variant & SF_FORMAT_SUBMASK))
        sf_command(s->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
    TRY(s->status);
    if (w->variant != SF_FORMAT_AIFF || !s->splice.inserted)
        return GSIG_OK;
    const uint32_t form_size = __builtin_bswap32((uint32_t)(output_size(w->output) - 8));
    return output_write_at(w->output, 4, &form_size, sizeof(form_size));
}

static bool is_opus(const writer *w)
{
    return (w->variant & SF_FORMAT_SUBMASK) == SF_FORMAT_OPUS;
}

static void put_ogg_comments(buffer *b, kept *k)
{
    const uint32_t mask = writer_speakers(k->writer);
    const int channels = audio_channels(k->writer);
    if (!comments_write(b, k, true, channels > MAX_SURROUND && speakers_are_special(mask, channels) ? mask : 0))
        b->size = 0;
}

/* The encoders take the sixth to eighth channel for an LFE, and leave only its bass. So channels that are not known to
 * be speakers are described to the encoder in a way that has no LFE, and the header is corrected afterwards. */
static void avoid_lfe(writer *w, SF_INFO *info)
{
    sndfile_writer *s = w->state;
    if (is_opus(w) && info->channels >= 6 && info->channels <= MAX_SURROUND) {
        s->ogg.channels = info->channels;
        s->order.count = MAX_SURROUND + 1;
        for (int c = 0; c < s->order.count; c++)
            s->order.from[c] = (int8_t)(c < info->channels ? c : SILENT);
    } else if (!is_opus(w) && info->channels == 6 && info->samplerate > VORBIS_NO_LFE && info->samplerate <= 70000) {
        s->ogg.rate = (uint32_t)info->samplerate;
        info->samplerate = VORBIS_NO_LFE;
    }
}

static gsig_status prepare_ogg(writer *w, SF_INFO *info)
{
    sndfile_writer *s = w->state;
    const uint32_t mask = writer_speakers(w);
    if (info->channels > 255 || info->samplerate > 200000) /* libsndfile would crash on closing */
        return fail_format(w, "");
    if (!speakers_to_vorbis(mask, info->channels, &s->order))
        return FAIL(GSIG_ERROR_UNSUPPORTED,
                    "%s: Ogg has no channel layout with the input's speakers; write .flac or .wav", w->name);
    if (s->order.count > info->channels)
        source_warn(w->origin,
                    "Ogg has no channel layout with just these %d speakers, so the output has %d channels, and the "
                    "extra ones are silent",
                    info->channels, s->order.count);
    if (!speakers_are_special(mask, info->channels))
        avoid_lfe(w, info);
    if (s->order.count) {
        info->channels = s->order.count;
        if (!(s->reordered = malloc(RUN * sizeof(float) * (size_t)s->order.count)))
            return fail_memory();
    }
    TRY(kept_write(&s->ogg.comments, w, is_opus(w) ? OPUS_RATE : w->format.rate, 1U << CHUNK_COMMENT,
                   put_ogg_comments));
    if (s->ogg.comments.size || s->ogg.channels || s->ogg.rate)
        s->ogg.output = w->output;
    return GSIG_OK;
}

static gsig_status sndfile_create(writer *w)
{
    sndfile_writer *s = w->state;
    SF_INFO info = { .samplerate = (int)w->format.rate, .channels = audio_channels(w) };
    TRY(choose_format(w, &info.format));
    TRY((w->variant & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG ? prepare_ogg(w, &info) : output_make_seekable(w->output));

    sndfile_error error;
    const SF_VIRTUAL_IO io = { .get_filelen = io_size, .seek = io_seek, .write = io_write, .tell = io_tell };
    s->file = sndfile_open(io, SFM_WRITE, &info, w, &error);
    TRY(s->status);
    if (!s->file)
        return fail_format(w, error.text);
    bit_rate_keep(s->file, &info, w);

    /* A PEAK chunk holds the time of day. Some encoders start only with the header, and so fail only there. */
    sf_command(s->file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
    if (w->variant == SF_FORMAT_FLAC)
        sf_command(s->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
    TRY(s->status);
    TRY(insert_metadata(w));
    return s->splice.inserted ? update_header(w) : GSIG_OK;
}

static gsig_status sndfile_write(writer *w, const void *data, size_t count)
{
    const sndfile_writer *s = w->state;
    const gsig_dtype dtype = pcm_holder(w->type);
    const int channels = audio_channels(w);
    const size_t step = RUN * (size_t)channels;
    for (size_t i = 0; i < count; i += step) {
        const void *run = (const char *)data + i * gsig_dtype_size(dtype);
        sf_count_t n = (sf_count_t)MIN(count - i, step);
        if (s->reordered) {
            channel_order_apply(&s->order, s->reordered, run, channels, sizeof(float), n / channels);
            run = s->reordered;
            n = n / channels * s->order.count;
        }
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

static gsig_status sndfile_finish(writer *w)
{
    sndfile_writer *s = w->state;
    if (!w->frames && w->variant & SF_FORMAT_SUBMASK)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: there are no frames, and a lossy file cannot be empty", w->name);
    const int code = sf_close(s->file);
    s->file = NULL;
    TRY(s->status);
    return code ? FAIL(GSIG_ERROR_IO, "%s: %s", w->name, sf_error_number(code)) : update_header(w);
}

static void sndfile_abandon(writer *w)
{
    sndfile_writer *s = w->state;
    s->abandoned = true;
    if (s->file)
        sf_close(s->file);
    ogg_editor_free(&s->ogg);
    free(s->reordered);
}

const writer_class writer_sndfile = {
    .state_size = sizeof(sndfile_writer),
    .audio = true,
    .open = sndfile_create,
    .write = sndfile_write,
    .checkpoint = update_header,
    .finish = sndfile_finish,
    .close = sndfile_abandon,
};
