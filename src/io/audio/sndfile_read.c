/* Reads through libsndfile. It is tried twice: before FFmpeg for the files that it reads well, and after it for
 * whatever is left, with a pipe first made into a file. */
#include "io/audio/declared.h"
#include "io/audio/metadata/metadata.h"
#include "io/audio/ogg.h"
#include "io/audio/sndfile_common.h"
#include "io/audio/wav.h"
#include "io/ffmpeg/seam.h"
#include "io/formats.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PIPE_SAMPLE (1 << 20) /* bytes of a pipe that are shown to libsndfile to learn if it knows the format */
#define MAX_HEADER  4096      /* bytes that headers and tags may well take */
#define HEAD_SIZE   24
#define OGG_LEAD    (255 * 4096) /* frames: the most that a page of Vorbis holds */

typedef struct sndfile_reader {
    SNDFILE *file;
    SF_INFO info;
    sndfile_error error;
    input *input;
    int64_t size;
    gsig_status status; /* the input's status, which a callback cannot return */
    int64_t position;
    bool cut_short;
    channel_order order;
} sndfile_reader;

static sf_count_t io_size(void *user)
{
    return ((sndfile_reader *)user)->size;
}

static sf_count_t io_tell(void *user)
{
    return ((sndfile_reader *)user)->input->position;
}

static sf_count_t io_seek(sf_count_t offset, int whence, void *user)
{
    return input_seek(((sndfile_reader *)user)->input, offset, whence);
}

static sf_count_t io_read(void *data, sf_count_t size, void *user)
{
    sndfile_reader *s = user;
    size_t got = 0;
    size = MIN(size, s->size - s->input->position);
    if (!s->status && size > 0)
        s->status = input_read(s->input, data, (size_t)size, &got);
    return (sf_count_t)got;
}

static void sndfile_close(reader *r)
{
    sndfile_reader *s = r->state;
    if (s->file)
        sf_close(s->file);
    s->file = NULL;
}

/* An MPC 2000's signature is only two bytes, so the name and the count of channels after it must fit too. */
static bool is_mpc2000(const uint8_t head[HEAD_SIZE])
{
    enum { NAME = 2, NAME_END = 18, STEREO = 21 };
    bool named = true;
    for (int i = NAME; i < NAME_END; i++)
        named &= head[i] >= ' ' && head[i] <= '~';
    return head[0] == 1 && head[1] == 4 && named && head[STEREO] <= 1;
}

/* Whether the file has a signature that libsndfile knows. Other files are kept from libsndfile, which would take any
 * MAT file for sound, and any file at all for Sound Designer's if it found a resource fork in the working folder. */
static bool has_signature(const uint8_t head[HEAD_SIZE])
{
    static const char *const signatures[] = {
        "RIFF",
        "RIFX",
        "RF64",
        "riff",
        "FORM",
        ".snd",
        "dns.",
        "caff",
        "fLaC",
        "OggS",
        " paf",
        "fap ",
        "NIST_1A",
        "PVF1",
        "2BIT",
        "ALawSoundFile",
        "Creative Voice File",
        "Extended Instrument",
    };
    for (int i = 0; i < COUNT(signatures); i++)
        if (!memcmp(head, signatures[i], strlen(signatures[i])))
            return true;
    const bool ircam = (!memcmp(head, "\x64\xA3", 2) && !head[3]) || (!head[0] && !memcmp(head + 2, "\xA3\x64", 2));
    const bool midi_dump = !memcmp(head, "\xF0\x7E", 2) && head[3] == 1 && head[20] == 0xF7;
    const bool htk = !memcmp(head + 8, "\0\2\0\0", 4); /* libsndfile checks its length too */
    return ircam || midi_dump || htk || is_mpc2000(head) || starts_like_mpeg(head);
}

/* Leaves `file` NULL if libsndfile refuses the input. */
static gsig_status open_file(reader *r)
{
    sndfile_reader *s = r->state;
    sndfile_close(r);
    *s = (sndfile_reader){ .order = s->order,
                           .input = &r->input,
                           .size = input_is_pipe(&r->input) ? PIPE_SAMPLE : r->input.size };
    r->input.position = 0;
    const SF_VIRTUAL_IO io = { .get_filelen = io_size, .seek = io_seek, .read = io_read, .tell = io_tell };
    uint8_t head[HEAD_SIZE];
    TRY(input_peek(&r->input, 0, head, sizeof(head)));
    s->error.code = SF_ERR_UNRECOGNISED_FORMAT;
    if (has_signature(head))
        s->file = sndfile_open(io, SFM_READ, &s->info, s, &s->error);
    return s->status;
}

/* MPEG audio is left to FFmpeg, since libsndfile's decoder prints its complaints, and stops at a length that may be
 * only a guess. */
static gsig_status is_mpeg(input *in, bool *mpeg)
{
    uint8_t head[1024];
    TRY(input_peek(in, 0, head, sizeof(head)));
    const uint8_t *fmt = memcmp(head, "RIF", 3) ? NULL : memmem(head, sizeof(head) - 10, "fmt ", 4);
    *mpeg = starts_like_mpeg(head) || (fmt && fmt[8] + fmt[9] == WAV_MP3);
    return GSIG_OK;
}

/* libsndfile shortens a truncated file to what is there, and reports that only in its log, as "data : 900 (should be
 * 100)". */
static void check_log(reader *r)
{
    static const char *const labels[] = { "data : ", "SSND : ", "BODY : ", "riff : ", "Data Size   : " };
    static const char hint[] = " (should be ";
    char log[4096] = "";
    sf_command(((sndfile_reader *)r->state)->file, SFC_GET_LOG_INFO, log, sizeof(log));

    for (int i = 0; i < COUNT(labels); i++) {
        char *rest = strstr(log, labels[i]);
        const int64_t declared = rest ? strtoll(rest + strlen(labels[i]), &rest, 10) : 0;
        if (!rest || strncmp(rest, hint, strlen(hint)) != 0)
            continue;
        const int64_t there = strtoll(rest + strlen(hint), NULL, 10);
        if (there < declared && declared != WAV_NO_SIZE && declared != INT64_MAX)
            reader_warn(r, "truncated: the header declares %" PRId64 " bytes, but there are %" PRId64, declared, there);
    }
}

static void describe_encoding(reader *r, int subtype)
{
    static const struct {
        int subtype;
        gsig_dtype dtype;
        const char *name; /* of an encoding whose length follows from the file's size */
    } encodings[] = {
        { SF_FORMAT_PCM_S8, GSIG_INT16, "8-bit PCM" },
        { SF_FORMAT_PCM_U8, GSIG_INT16, "8-bit PCM" },
        { SF_FORMAT_PCM_16, GSIG_INT16, "16-bit PCM" },
        { SF_FORMAT_PCM_24, GSIG_INT32, "24-bit PCM" },
        { SF_FORMAT_PCM_32, GSIG_INT32, "32-bit PCM" },
        { SF_FORMAT_FLOAT, GSIG_FLOAT32, "32-bit float" },
        { SF_FORMAT_DOUBLE, GSIG_FLOAT64, "64-bit float" },
        { SF_FORMAT_ALAC_20, GSIG_INT32, NULL },
        { SF_FORMAT_ALAC_24, GSIG_INT32, NULL },
        { SF_FORMAT_ALAC_32, GSIG_INT32, NULL },
        { SF_FORMAT_DWVW_24, GSIG_INT32, NULL },
        { SF_FORMAT_DWVW_N, GSIG_INT32, NULL },
        { SF_FORMAT_VORBIS, GSIG_FLOAT32, NULL },
        { SF_FORMAT_OPUS, GSIG_FLOAT32, NULL },
        { SF_FORMAT_MPEG_LAYER_I, GSIG_FLOAT32, NULL },
        { SF_FORMAT_MPEG_LAYER_II, GSIG_FLOAT32, NULL },
        { SF_FORMAT_MPEG_LAYER_III, GSIG_FLOAT32, NULL },
    };
    const char *name = NULL;
    r->format.dtype = GSIG_INT16; /* the many telephone and ADPCM codecs */
    for (int i = 0; i < COUNT(encodings); i++) {
        if (encodings[i].subtype == subtype) {
            r->format.dtype = encodings[i].dtype;
            name = encodings[i].name;
        }
    }
    r->length_exact = name;
    if (r->format.dtype == GSIG_INT32 && subtype != SF_FORMAT_DWVW_N)
        r->bits = subtype == SF_FORMAT_PCM_32 || subtype == SF_FORMAT_ALAC_32 ? 32 : 24;
    snprintf(r->encoding, sizeof(r->encoding), "%s", name ? name : sndfile_format_name(subtype));
}

static gsig_status read_metadata(reader *r)
{
    sndfile_reader *s = r->state;
    const int codec = s->info.format & SF_FORMAT_SUBMASK;
    TRY(metadata_collect(r));
    TRY(metadata_interpret(r, &s->order));

    /* Vorbis, Opus and ALAC channels come out in the codec's order, whatever the container says. */
    if ((codec == SF_FORMAT_VORBIS || codec == SF_FORMAT_OPUS) && s->info.channels <= 8)
        r->speakers = speakers_of_vorbis(s->info.channels, &s->order);
    if (codec >= SF_FORMAT_ALAC_16 && codec <= SF_FORMAT_ALAC_32)
        r->speakers = speakers_of_alac(s->info.channels, &s->order);
    return GSIG_OK;
}

static gsig_status describe(reader *r, const ogg_info *ogg)
{
    const SF_INFO *info = &((sndfile_reader *)r->state)->info;
    const int major = info->format & SF_FORMAT_TYPEMASK;
    const char *name = sndfile_format_name(major);
    snprintf(r->container, sizeof(r->container), "%.*s", (int)strcspn(name, " "), name);
    describe_encoding(r, info->format & SF_FORMAT_SUBMASK);
    r->format.channels = info->channels;
    r->format.rate = info->samplerate;

    const bool declared = info->frames >= 0 && info->frames < SF_COUNT_MAX;
    r->format.length = declared ? info->frames : GSIG_UNKNOWN;
    r->length_exact &= declared && major != SF_FORMAT_FLAC && major != SF_FORMAT_SDS;
    r->uncompressed = r->length_exact;
    r->promised = major == SF_FORMAT_FLAC && declared ? info->frames : 0;
    if (ogg->cut)
        reader_warn(r, "truncated: the last page is missing");
    if ((info->format & SF_FORMAT_SUBMASK) >= SF_FORMAT_VORBIS && r->format.dtype == GSIG_FLOAT32)
        r->bit_rate = ogg->vorbis_bit_rate > 0 ? ogg->vorbis_bit_rate
                                               : sf_current_byterate(((sndfile_reader *)r->state)->file) * 8.0;
    check_log(r);
    TRY(declared_check(r));
    return read_metadata(r);
}

/* libsndfile decodes Opus at a rate of its own, so Opus is left to FFmpeg. */
probe_score sndfile_probe(probe_data *p)
{
    const bool opus =
        !memcmp(p->head, "OggS", 4) && !memcmp(p->head + OGG_HEADER + p->head[OGG_SEGMENTS], "OpusHead", 8);
    return has_signature(p->head) && !opus ? PROBE_WEAK_SIGNATURE : PROBE_NO;
}

/* Whatever the input is, this reader can at least say that FFmpeg's module is missing. */
probe_score sndfile_last_probe(probe_data *p)
{
    (void)p;
    return PROBE_LAST_RESORT;
}

static gsig_status sndfile_open_first(reader *r)
{
    const sndfile_reader *s = r->state;
    bool mpeg, split;
    ogg_info ogg;
    TRY(declared_spool(&r->input));
    if (input_is_pipe(&r->input))
        return GSIG_OK;
    TRY(is_mpeg(&r->input, &mpeg));
    TRY(ogg_probe(&r->input, &ogg));
    TRY(declared_is_split_voc(&r->input, &split));

    /* libsndfile reads only the first of Ogg's streams, and closes up lost pages. */
    if (!mpeg && !split && !ogg.several && !ogg.damaged)
        TRY(open_file(r));
    /* "No frames" is also libsndfile's answer for a size that was never filled in. */
    if (s->file && (s->info.frames || r->input.position >= r->input.size))
        return describe(r, &ogg);
    return GSIG_OK;
}

static gsig_status sndfile_open_last(reader *r)
{
    const sndfile_reader *s = r->state;
    const char *no_ffmpeg = ffmpeg_missing();
    bool mpeg;
    ogg_info ogg;
    TRY(is_mpeg(&r->input, &mpeg));
    if (mpeg && !no_ffmpeg)
        return GSIG_OK;

    TRY(open_file(r));
    if (s->error.code == SF_ERR_UNRECOGNISED_FORMAT)
        return no_ffmpeg ? FAIL(GSIG_ERROR_DATA, "%s: not a known format without FFmpeg, whose module is missing: %s",
                                r->input.name, no_ffmpeg)
                         : GSIG_OK;
    if (input_is_pipe(&r->input)) {
        TRY(input_spool(&r->input));
        TRY(open_file(r));
    }
    if (!s->file)
        return FAIL(GSIG_ERROR_DATA, "%s: damaged or unsupported: %s", r->input.name, s->error.text);
    TRY(ogg_probe(&r->input, &ogg));
    if (ogg.several)
        reader_warn(r, "without FFmpeg, only the first of its Ogg streams is read");
    if (!s->info.frames && r->input.size > MAX_HEADER)
        reader_warn(r, "the header declares no frames, in a file of %" PRId64 " bytes", r->input.size);
    return describe(r, &ogg);
}

static gsig_status sndfile_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    sndfile_reader *s = r->state;
    const gsig_dtype dtype = r->format.dtype;
    if (s->cut_short)
        return GSIG_OK;
    frames = MIN(frames, INT32_MAX / 8 / r->format.channels); /* libsndfile's codecs count in int */
    *got = dtype == GSIG_INT16     ? sf_readf_short(s->file, data, frames)
           : dtype == GSIG_INT32   ? sf_readf_int(s->file, data, frames)
           : dtype == GSIG_FLOAT32 ? sf_readf_float(s->file, data, frames)
                                   : sf_readf_double(s->file, data, frames);
    TRY(s->status);
    s->position += *got;
    channel_order_apply(&s->order, data, data, r->format.channels, gsig_dtype_size(dtype), *got);

    const bool ogg = (s->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG;
    if (ogg && !*got && s->position < r->format.length)
        reader_warn(r, "damaged: of %" PRId64 " frames, %" PRId64 " are missing", r->format.length,
                    r->format.length - s->position);

    /* What follows a FLAC stream is an error to the decoder, though it may be only a tag. */
    const int64_t unread = r->input.size - r->input.position;
    const bool whole = r->promised && s->position == r->promised;
    if (whole && unread > MAX_HEADER)
        reader_warn(r, "more data follows the samples that the header declares, and was not read");
    if (whole || !sf_error(s->file)) /* the next call would clear the error */
        return GSIG_OK;
    if (unread > 0)
        return FAIL(GSIG_ERROR_DATA, "%s: damaged near byte %" PRId64 ": %s", r->input.name, r->input.position,
                    sf_strerror(s->file));
    s->cut_short = true;
    if (!r->promised)
        reader_warn(r, "truncated: the last block is incomplete");
    return GSIG_OK;
}

static gsig_status sndfile_seek(reader *r, int64_t frame, int64_t *position)
{
    sndfile_reader *s = r->state;

    /* An Ogg seek can land wrongly in the last page, and Opus needs time to settle: aim well short. */
    const int64_t lead = (s->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG ? OGG_LEAD : 0;
    const bool near = frame >= *position && frame - *position <= lead;
    frame = MIN(frame, r->format.length - !r->length_exact) - lead;
    if (frame < 0 || near || s->cut_short || !s->info.seekable)
        return GSIG_OK;

    const bool arrived = sf_seek(s->file, frame, SEEK_SET) == frame;
    TRY(s->status);
    *position = s->position = arrived ? frame : 0;
    if (!arrived) /* a failed seek leaves the decoder unusable */
        TRY(open_file(r));
    return s->file ? GSIG_OK : FAIL(GSIG_ERROR_DATA, "%s: %s", r->input.name, s->error.text);
}

#define SNDFILE_READER                                                                                                 \
    .name = "libsndfile", .state_size = sizeof(sndfile_reader), .read = sndfile_read, .seek = sndfile_seek,            \
    .close = sndfile_close

const reader_class reader_sndfile = { SNDFILE_READER, .open = sndfile_open_first };
const reader_class reader_sndfile_last = { SNDFILE_READER, .open = sndfile_open_last };
