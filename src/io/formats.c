/* Every format that is read or written. */
#include "io/table/formats.h"
#include "io/array_formats.h"
#include "io/audio/wav.h"
#include "io/instrument_formats.h"

#include <sndfile.h>

extern const reader_class reader_ffmpeg, reader_foreign, reader_sndfile, reader_sndfile_last, reader_wav;
extern const writer_class writer_sndfile, writer_wav;

/* Samples with no header can look like anything, so those known by their names come first.
 * Tables come before the audio libraries, which take UTF-16 for MP3. FFmpeg is slow to load, so it comes after every
 * reader that can tell its own files. */
/* clang-format off */
const reader_class *const reader_classes[] = {
    NAMED_READERS &reader_wav, ARRAY_READERS INSTRUMENT_READERS &reader_foreign, TABLE_READERS &reader_sndfile,
    &reader_ffmpeg, &reader_sndfile_last, NULL,
};

const container containers[] = {
    { .extension = "wav", .writer = &writer_wav },
    { .extension = "flac", .writer = &writer_sndfile, .variant = SF_FORMAT_FLAC, .most = GSIG_SAMPLE_S24 },
    { .extension = "aiff", .writer = &writer_sndfile, .variant = SF_FORMAT_AIFF },
    { .extension = "aif", .writer = &writer_sndfile, .variant = SF_FORMAT_AIFF },
    { .extension = "au", .writer = &writer_sndfile, .variant = SF_FORMAT_AU },
    { .extension = "caf", .writer = &writer_sndfile, .variant = SF_FORMAT_CAF },
    { .extension = "w64", .writer = &writer_wav, .variant = WAV_VARIANT_W64 },
    { .extension = "ogg", .writer = &writer_sndfile, .variant = SF_FORMAT_OGG | SF_FORMAT_VORBIS, .lossy = true },
    { .extension = "opus", .writer = &writer_sndfile, .variant = SF_FORMAT_OGG | SF_FORMAT_OPUS, .lossy = true },
    { .extension = "mp3",
      .writer = &writer_sndfile,
      .variant = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III,
      .lossy = true },
    ARRAY_CONTAINERS INSTRUMENT_CONTAINERS TABLE_CONTAINERS
    { 0 },
};
/* clang-format on */
