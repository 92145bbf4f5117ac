/* This folder's entries in the lists of formats. */
#ifndef IO_ARRAY_FORMATS_H
#define IO_ARRAY_FORMATS_H

#include "io/reader.h"
#include "io/writer.h"

extern const reader_class reader_npy, reader_npz, reader_raw, reader_sigmf, reader_sigmf_archive;
extern const writer_class writer_npy, writer_raw, writer_sigmf, writer_sigmf_archive;

#define NAMED_READERS &reader_raw, &reader_sigmf,
#define ARRAY_READERS &reader_npy, &reader_npz, &reader_sigmf_archive,

/* A raw container's variant is the element that its extension stands for, or 0 if it stands for none. */
#define RAW_VARIANT(kind, width, is_complex) ((kind) << 8 | (width) << 1 | (is_complex))

/* clang-format off */
#define RAW_CONTAINER(name, kind, width, is_complex, type) \
    { .extension = (name), .writer = &writer_raw, .variant = RAW_VARIANT(kind, width, is_complex), \
      .most = GSIG_SAMPLE_##type, .chooses = true, .headerless = true }

#define ARRAY_CONTAINERS \
    { .extension = "npy", .writer = &writer_npy, .floating = true }, \
    { .extension = "sigmf-meta", .writer = &writer_sigmf, .chooses = true }, \
    { .extension = "sigmf-data", .writer = &writer_sigmf, .chooses = true }, \
    { .extension = "sigmf", .writer = &writer_sigmf_archive, .chooses = true }, \
    RAW_CONTAINER("cu8",   'u', 1, true,  AUTO), \
    RAW_CONTAINER("cs8",   'i', 1, true,  AUTO), \
    RAW_CONTAINER("cu16",  'u', 2, true,  S16), \
    RAW_CONTAINER("cs16",  'i', 2, true,  S16), \
    RAW_CONTAINER("cs32",  'i', 4, true,  S32), \
    RAW_CONTAINER("cf32",  'f', 4, true,  F32), \
    RAW_CONTAINER("cfile", 'f', 4, true,  F32), \
    RAW_CONTAINER("cf64",  'f', 8, true,  F64), \
    RAW_CONTAINER("u8",    'u', 1, false, AUTO), \
    RAW_CONTAINER("s8",    'i', 1, false, AUTO), \
    RAW_CONTAINER("u16",   'u', 2, false, S16), \
    RAW_CONTAINER("s16",   'i', 2, false, S16), \
    RAW_CONTAINER("s24",   'i', 3, false, S24), \
    RAW_CONTAINER("s32",   'i', 4, false, S32), \
    RAW_CONTAINER("f32",   'f', 4, false, F32), \
    RAW_CONTAINER("f64",   'f', 8, false, F64), \
    { .extension = "raw", .writer = &writer_raw, .chooses = true, .headerless = true }, \
    { .extension = "bin", .writer = &writer_raw, .chooses = true, .headerless = true }, \
    { .extension = "iq", .writer = &writer_raw, .chooses = true, .headerless = true },
/* clang-format on */

#endif
