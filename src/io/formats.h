/* The file formats: what recognises, reads and writes each. A new format is a folder, and an entry in formats.c. */
#ifndef IO_FORMATS_H
#define IO_FORMATS_H

#include "io/reader.h"
#include "io/writer.h"

#define PROBE_SIZE 512

/* How sure a probe is that an input has its format. Readers are tried from the highest score down. */
typedef enum probe_score {
    PROBE_NO,
    PROBE_LAST_RESORT,
    PROBE_ANYTHING,       /* the reader has probes of its own, which are slow to load */
    PROBE_WEAK_SIGNATURE, /* a few bytes that text may start with too: UTF-16's mark is also MP3's sync word */
    PROBE_TEXT,
    PROBE_FOREIGN,   /* a format that is refused by name */
    PROBE_HEADER,    /* there is no signature, but a header's fields make sense */
    PROBE_SIGNATURE, /* from here up, a pipe's further bytes are not waited for */
    PROBE_EXTENSION, /* samples with no header can look like anything, so their name outweighs their bytes */
    PROBE_ASKED,     /* the params name the format */
    PROBE_LIMIT
} probe_score;

typedef struct probe_data {
    const gsig_source_params *params;
    input *input;
    uint8_t head[PROBE_SIZE]; /* the input's first `size` bytes, then zeros */
    size_t size;
    gsig_status status; /* of a probe that had to read more than the head */
} probe_data;

typedef probe_score probe_function(probe_data *p);

typedef struct file_format {
    const char *name;
    probe_function *probe;
    const reader_class *reader;
    const container *extensions; /* those that are written, each with its writer; ended by zeros. May be NULL. */
} file_format;

/* Ended by zeros. The first extension is the default for an output. */
extern const file_format file_formats[];

/* Finds the format that scores highest, but below `*score`, and lowers `*score` to that. `*found` is NULL if there is
 * none. Leaves the input at 0. */
gsig_status format_probe(input *in, const gsig_source_params *params, probe_score *score, const file_format **found);

/* By an extension without its dot, in any case; NULL if nothing writes it. */
const container *format_container(const char *extension);

probe_function edf_probe, ffmpeg_probe, foreign_probe, mseed_probe, npy_probe, npz_probe, raw_probe,
    sigmf_archive_probe, sigmf_probe, sndfile_last_probe, sndfile_probe, table_probe, wav_probe;

extern const reader_class reader_edf, reader_ffmpeg, reader_foreign, reader_mseed, reader_npy, reader_npz, reader_raw,
    reader_sigmf, reader_sigmf_archive, reader_sndfile, reader_sndfile_last, reader_table, reader_wav;

extern const writer_class writer_edf, writer_mseed, writer_npy, writer_raw, writer_sigmf, writer_sigmf_archive,
    writer_sndfile, writer_table, writer_wav;

#endif
