/* The state of a gsig_source, shared by open.c, channels.c, read.c and source.c. */
#ifndef IO_SOURCE_STATE_H
#define IO_SOURCE_STATE_H

#include "io/reader.h"
#include "io/source/source.h"

#define SOURCE_TEXTS 10 /* strings in gsig_source_params */

struct gsig_source {
    reader reader;
    const reader_class *cls;
    char *texts[SOURCE_TEXTS];
    gsig_format format;
    gsig_format stored; /* as the reader's class gives it, before pairs of channels become complex */
    gsig_source_info info;
    reader_channel *channels; /* of the reader's frames */
    int n_channels;
    int *picks;       /* for each of the format's channels, its index in `channels` */
    int64_t position; /* the caller's next frame */
    int64_t decoded;  /* the reader's next frame; the frames from `position` to here are the last of `ahead` */
    bool ended;       /* the reader has no more frames */
    bool annotated;   /* the reader's class has been asked for the annotations */
    char *ahead;      /* frames decoded ahead, in the reader's format */
    int64_t n_ahead;
    char *scratch;
    int64_t scratch_frames; /* in the reader's format */

    saved_failure failure; /* a reader is not asked to go on after it has failed */

    /* The reasons that name parameters, as the caller spells them. */
    phrase channels_from, rate_from, role_asked;
};

/* Closes the reader, if there is one, and opens a reader of class `cls` at the beginning of the input. */
gsig_status source_open_reader(gsig_source *s, const reader_class *cls);

/* Sets `stored`, and if the params say `iq`, makes the reader's format complex. */
gsig_status source_pair_channels(gsig_source *s);

/* The class's read and seek, for frames of the reader's format. */
gsig_status source_call_read(gsig_source *s, void *data, int64_t frames, int64_t *got);
gsig_status source_call_seek(gsig_source *s, int64_t frame);

/* Completes the channels, the picks and the format. May read samples, and leaves the source at its start. */
gsig_status source_find_channels(gsig_source *s);

/* Decodes `frames` more frames into `ahead`, or fewer at the end. */
gsig_status source_decode_ahead(gsig_source *s, int64_t frames);

#endif
