/* Every format that is read or written. */
#include "io/formats.h"

#include "io/audio/wav.h"
#include "io/raw/raw.h"

#include <sndfile.h>

/* clang-format off */
static const container wav[] = {
    { "wav", .writer = &writer_wav },
    { "w64", .writer = &writer_wav, .variant = WAV_VARIANT_W64 },
    { 0 },
};

static const container sound[] = {
    { "flac", .writer = &writer_sndfile, .variant = SF_FORMAT_FLAC, .most = GSIG_SAMPLE_S24 },
    { "aiff", .writer = &writer_sndfile, .variant = SF_FORMAT_AIFF },
    { "aif",  .writer = &writer_sndfile, .variant = SF_FORMAT_AIFF },
    { "au",   .writer = &writer_sndfile, .variant = SF_FORMAT_AU },
    { "caf",  .writer = &writer_sndfile, .variant = SF_FORMAT_CAF },
    { "ogg",  .writer = &writer_sndfile, .variant = SF_FORMAT_OGG | SF_FORMAT_VORBIS, .lossy = true },
    { "opus", .writer = &writer_sndfile, .variant = SF_FORMAT_OGG | SF_FORMAT_OPUS, .lossy = true },
    { "mp3",  .writer = &writer_sndfile, .variant = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, .lossy = true },
    { 0 },
};

static const container npy[] = {
    { "npy", .writer = &writer_npy, .floating = true },
    { 0 },
};

static const container sigmf[] = {
    { "sigmf-meta", .writer = &writer_sigmf, .chooses = true },
    { "sigmf-data", .writer = &writer_sigmf, .chooses = true },
    { 0 },
};

static const container sigmf_archive[] = {
    { "sigmf", .writer = &writer_sigmf_archive, .chooses = true },
    { 0 },
};

#define RAW .writer = &writer_raw, .chooses = true, .headerless = true
static const container raw[] = {
    { "cu8",   RAW, .variant = RAW_COMPLEX('u', 1) },
    { "cs8",   RAW, .variant = RAW_COMPLEX('i', 1) },
    { "cu16",  RAW, .variant = RAW_COMPLEX('u', 2), .most = GSIG_SAMPLE_S16 },
    { "cs16",  RAW, .variant = RAW_COMPLEX('i', 2), .most = GSIG_SAMPLE_S16 },
    { "cs32",  RAW, .variant = RAW_COMPLEX('i', 4), .most = GSIG_SAMPLE_S32 },
    { "cf32",  RAW, .variant = RAW_COMPLEX('f', 4), .most = GSIG_SAMPLE_F32 },
    { "cfile", RAW, .variant = RAW_COMPLEX('f', 4), .most = GSIG_SAMPLE_F32 },
    { "cf64",  RAW, .variant = RAW_COMPLEX('f', 8), .most = GSIG_SAMPLE_F64 },
    { "u8",    RAW, .variant = RAW_REAL('u', 1) },
    { "s8",    RAW, .variant = RAW_REAL('i', 1) },
    { "u16",   RAW, .variant = RAW_REAL('u', 2), .most = GSIG_SAMPLE_S16 },
    { "s16",   RAW, .variant = RAW_REAL('i', 2), .most = GSIG_SAMPLE_S16 },
    { "s24",   RAW, .variant = RAW_REAL('i', 3), .most = GSIG_SAMPLE_S24 },
    { "s32",   RAW, .variant = RAW_REAL('i', 4), .most = GSIG_SAMPLE_S32 },
    { "f32",   RAW, .variant = RAW_REAL('f', 4), .most = GSIG_SAMPLE_F32 },
    { "f64",   RAW, .variant = RAW_REAL('f', 8), .most = GSIG_SAMPLE_F64 },
    { "raw",   RAW },
    { "bin",   RAW },
    { "iq",    RAW },
    { 0 },
};

#define MEASUREMENTS .wide = true, .real = true, .named = true

/* The variant is the bytes in a sample. */
static const container edf[] = {
    { "edf", .writer = &writer_edf, .variant = 2, MEASUREMENTS, .timed = true, .finite = true, .ranged = true },
    { "bdf", .writer = &writer_edf, .variant = 3, MEASUREMENTS, .timed = true, .finite = true, .ranged = true },
    { 0 },
};

static const container mseed[] = {
    { "mseed",    .writer = &writer_mseed, MEASUREMENTS, .timed = true },
    { "miniseed", .writer = &writer_mseed, MEASUREMENTS, .timed = true },
    { 0 },
};

/* The variant is the separator that the extension stands for. */
static const container table[] = {
    { "csv",     .writer = &writer_table, MEASUREMENTS, .variant = ',' },
    { "tsv",     .writer = &writer_table, MEASUREMENTS, .variant = '\t' },
    { "txt",     .writer = &writer_table, MEASUREMENTS },
    { "csv.gz",  .writer = &writer_table, MEASUREMENTS, .variant = ',' },
    { "tsv.gz",  .writer = &writer_table, MEASUREMENTS, .variant = '\t' },
    { "txt.gz",  .writer = &writer_table, MEASUREMENTS },
    { "csv.xz",  .writer = &writer_table, MEASUREMENTS, .variant = ',' },
    { "tsv.xz",  .writer = &writer_table, MEASUREMENTS, .variant = '\t' },
    { "txt.xz",  .writer = &writer_table, MEASUREMENTS },
    { "csv.zst", .writer = &writer_table, MEASUREMENTS, .variant = ',' },
    { "tsv.zst", .writer = &writer_table, MEASUREMENTS, .variant = '\t' },
    { "txt.zst", .writer = &writer_table, MEASUREMENTS },
    { 0 },
};

const file_format file_formats[] = {
    { "WAV",                      wav_probe,           &reader_wav,           wav },
    { "libsndfile",               sndfile_probe,       &reader_sndfile,       sound },
    { "NPY",                      npy_probe,           &reader_npy,           npy },
    { "NPZ",                      npz_probe,           &reader_npz,           NULL },
    { "SigMF",                    sigmf_probe,         &reader_sigmf,         sigmf },
    { "SigMF archive",            sigmf_archive_probe, &reader_sigmf_archive, sigmf_archive },
    { "raw",                      raw_probe,           &reader_raw,           raw },
    { "EDF",                      edf_probe,           &reader_edf,           edf },
    { "miniSEED",                 mseed_probe,         &reader_mseed,         mseed },
    { "table",                    table_probe,         &reader_table,         table },
    { "FFmpeg",                   ffmpeg_probe,        &reader_ffmpeg,        NULL },
    { "libsndfile, after FFmpeg", sndfile_last_probe,  &reader_sndfile_last,  NULL },
    { "foreign",                  foreign_probe,       &reader_foreign,       NULL },
    { 0 },
};
/* clang-format on */
