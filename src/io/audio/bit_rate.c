/* libsndfile takes only a level of compression from 0 to 1, which it maps to each codec's range. */
#include "io/audio/bit_rate.h"

#include "core/format.h"
#include "io/audio/metadata/kept.h"
#include "io/source/source.h"

#include <math.h>

static void set_level(SNDFILE *file, double level)
{
    level = fmin(fmax(level, 0), 1);
    sf_command(file, SFC_SET_COMPRESSION_LEVEL, &level, sizeof(level));
}

/* A standard MP3 bit rate is encoded as constant, and any other as an average. */
static void set_mp3(SNDFILE *file, int sample_rate, double kilobits)
{
    static const int constant[] = { 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320 };
    const double most = sample_rate >= 32000 ? 320 : sample_rate >= 16000 ? 160 : 64;
    const double least = sample_rate >= 32000 ? 32 : 8;
    int mode = SF_BITRATE_MODE_AVERAGE;
    kilobits = fmin(fmax(kilobits, least), most);
    for (int i = 0; i < COUNT(constant); i++) {
        if (fabs(kilobits / constant[i] - 1) < 0.02) {
            mode = SF_BITRATE_MODE_CONSTANT;
            kilobits = constant[i];
        }
    }
    sf_command(file, SFC_SET_BITRATE_MODE, &mode, sizeof(mode));
    set_level(file, (most - kilobits - 0.01) / (most - least)); /* libsndfile rounds the rate down */
}

/* The first page of a Vorbis stream, up to its nominal bit rate. */
typedef struct first_page {
    uint8_t bytes[52];
    size_t size;
} first_page;

static sf_count_t page_size(void *user)
{
    return (sf_count_t)((first_page *)user)->size;
}

static sf_count_t page_seek(sf_count_t offset, int whence, void *user)
{
    (void)offset, (void)whence;
    return page_size(user);
}

static sf_count_t page_write(const void *data, sf_count_t size, void *user)
{
    first_page *page = user;
    const size_t taken = MIN((size_t)size, sizeof(page->bytes) - page->size);
    memcpy(page->bytes + page->size, data, taken);
    page->size += taken;
    return size;
}

/* The nominal bit rate of Vorbis at a compression level; 0 or less if the encoder gives none. */
static int32_t vorbis_nominal(SF_INFO info, double level)
{
    first_page page = { 0 };
    const SF_VIRTUAL_IO io = { .get_filelen = page_size, .seek = page_seek, .write = page_write, .tell = page_size };
    SNDFILE *trial = sndfile_open(io, SFM_WRITE, &info, &page, &(sndfile_error){ 0 });
    if (!trial)
        return 0;
    set_level(trial, level);
    sf_close(trial);
    return (int32_t)cursor_number_at((cursor){ .at = page.bytes, .left = page.size }, sizeof(page.bytes) - 4, 4);
}

/* Vorbis is set by quality, and each quality's bit rate depends on the format, so this searches by trial encodings. */
static void set_vorbis(SNDFILE *file, const SF_INFO *info, double bits)
{
    enum { STEPS = 100 };
    int low = 0, high = STEPS;
    while (low < high) {
        const int quality = (low + high) / 2;
        const int32_t nominal = vorbis_nominal(*info, 1 - (double)quality / STEPS);
        if (nominal <= 0)
            return;
        if (nominal < 0.995 * bits)
            low = quality + 1;
        else
            high = quality;
    }
    set_level(file, 1 - (double)low / STEPS);
}

void bit_rate_keep(SNDFILE *file, const SF_INFO *info, const writer *w)
{
    const reader *r = w->origin ? source_whole_reader(w->origin) : NULL;
    if (!r || !(r->bit_rate > 0))
        return;
    const double each = r->bit_rate / r->format.channels / (dtype_is_complex(r->format.dtype) ? 2 : 1);
    const double bits = each * audio_channels(w);
    const int codec = info->format & SF_FORMAT_SUBMASK;
    if (codec == SF_FORMAT_MPEG_LAYER_III)
        set_mp3(file, info->samplerate, bits / 1000);
    else if (codec == SF_FORMAT_VORBIS)
        set_vorbis(file, info, bits);
    else if (codec == SF_FORMAT_OPUS)
        set_level(file, 1 - (bits / info->channels - 6000) / 250000);
}
