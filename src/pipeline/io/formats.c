/* Every format that is read or written. */
#include "pipeline/io/reader.h"
#include "pipeline/io/writer.h"

#include <sndfile.h>

extern const reader_class reader_ffmpeg, reader_npy, reader_sndfile, reader_sndfile_last, reader_wav;
extern const writer_class writer_npy, writer_sndfile, writer_wav;

/* FFmpeg is slow to load, so it comes after every reader that can tell its own files. */
const reader_class *const reader_classes[] = {
    &reader_wav, &reader_npy, &reader_sndfile, &reader_ffmpeg, &reader_sndfile_last, NULL,
};

const container containers[] = {
    { .extension = "wav", .writer = &writer_wav },
    { .extension = "npy", .writer = &writer_npy, .floating = true },
    { .extension = "flac", .writer = &writer_sndfile, .variant = SF_FORMAT_FLAC, .most = GSIG_SAMPLE_S24 },
    { .extension = "aiff", .writer = &writer_sndfile, .variant = SF_FORMAT_AIFF },
    { .extension = "aif", .writer = &writer_sndfile, .variant = SF_FORMAT_AIFF },
    { .extension = "au", .writer = &writer_sndfile, .variant = SF_FORMAT_AU },
    { .extension = "caf", .writer = &writer_sndfile, .variant = SF_FORMAT_CAF },
    { .extension = "w64", .writer = &writer_sndfile, .variant = SF_FORMAT_W64 },
    { .extension = "ogg", .writer = &writer_sndfile, .variant = SF_FORMAT_OGG | SF_FORMAT_VORBIS, .lossy = true },
    { .extension = "opus", .writer = &writer_sndfile, .variant = SF_FORMAT_OGG | SF_FORMAT_OPUS, .lossy = true },
    { .extension = "mp3",
      .writer = &writer_sndfile,
      .variant = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III,
      .lossy = true },
    { 0 },
};
