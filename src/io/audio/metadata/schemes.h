/* The functions of each metadata scheme: collecting its chunks, interpreting a chunk, and writing the kept metadata. */
#ifndef IO_AUDIO_METADATA_SCHEMES_H
#define IO_AUDIO_METADATA_SCHEMES_H

#include "io/audio/form.h"
#include "io/audio/metadata/kept.h"
#include "io/audio/metadata/metadata.h"

/* Tags that hold what WAV has chunks or fields for. */
#define IXML_KEY  "IXML"
#define GUANO_KEY "GUANO"
#define IQ_KEY    "IQ_CENTER_FREQUENCY"
#define MASK_KEY  "WAVEFORMATEXTENSIBLE_CHANNEL_MASK"

/* A scheme's own names for FFmpeg's keys; a list is ended by NULL. Where several share a key, the first is written. */
typedef struct key_name {
    const char *name, *key;
} key_name;

/* Each ignores case, and returns NULL if the list has no such entry. */
const char *key_of_name(const key_name *list, const char *name);
const char *name_of_key(const key_name *list, const char *key);

/* As key_of_name(), but a name that the list lacks is its own key. */
const char *key_or_name(const key_name *list, const char *name);

/* WAV and W64 */
gsig_status riff_interpret(reader *r, const reader_chunk *chunk);
void riff_write(buffer *b, kept *k, const form_style *style);
gsig_status info_interpret(reader *r, cursor list);
gsig_status info_interpret_summary(reader *r, cursor summary);
void info_write(buffer *b, kept *k, const form_style *style);

/* Cues, and the loops of a sampler */
#define MAX_LOOPS 16
typedef struct sampler {
    bool present;
    int note, n_loops; /* MIDI's number for the recorded pitch */
    double cents;      /* above that note */
    struct loop {
        enum { LOOP_FORWARD, LOOP_ALTERNATING, LOOP_BACKWARD } mode;
        uint64_t begin, end; /* frames; `end` is the first after the loop */
    } loops[MAX_LOOPS];
} sampler;

gsig_status cues_interpret(reader *r, const reader_chunk *chunk);
void cues_write(buffer *b, const kept *k, const form_style *style);

/* Scales the positions in a chunk of RIFF's, which has been appended to `b` from `body` on. */
void cues_rescale(buffer *b, size_t body, const char *id, const kept *k);

/* sampler_attach() attaches the loops as WAV's smpl chunk. sampler_kept() gives the input's loops at the output's
 * rate. */
gsig_status sampler_attach(reader *r, const sampler *s);
sampler sampler_kept(const kept *k);

/* Broadcast WAV's bext, iXML and GUANO. Each _update() appends the chunk's body corrected for the output. */
gsig_status bext_interpret(reader *r, cursor bext);
void bext_update(buffer *b, const kept *k, cursor bext);
void bext_write(buffer *b, kept *k, const form_style *style);
gsig_status ixml_interpret(reader *r, const char *xml);
void ixml_update(buffer *b, const kept *k, const char *text);
void ixml_write(buffer *b, const kept *k, const form_style *style);
void guano_update(buffer *b, const kept *k, const char *text);

/* The value of a field, up to the end of the text; or NULL. */
const char *guano_field(const char *text, const char *name);

/* The auxi chunk of software-defined radios */
gsig_status auxi_interpret(reader *r, cursor auxi);
gsig_status auxi_interpret_tag(reader *r, const char *value); /* from IQ_KEY, which other containers have instead */
double auxi_center(const kept *k);                            /* the output's centre frequency, or NaN */
bool auxi_is_written(const kept *k);
void auxi_write(buffer *b, const kept *k, const form_style *style);

/* AIFF and CAF */
gsig_status aiff_interpret(reader *r, const reader_chunk *chunk, channel_order *order);
gsig_status aiff_interpret_markers(reader *r); /* call after the chapters, which markers may repeat */
void aiff_write(buffer *b, kept *k);
gsig_status caf_interpret(reader *r, const reader_chunk *chunk, channel_order *order);
void caf_write(buffer *b, kept *k);

/* ID3v2. id3_find_end() gives the offset after a tag that starts the input, or 0. id3_write() appends nothing if there
 * is no metadata. */
extern const key_name id3_names[];
gsig_status id3_collect(reader *r, cursor tag);
gsig_status id3_find_end(input *in, int64_t *end);
bool id3_has_text(const char *id);
gsig_status id3_interpret(reader *r, const reader_chunk *chunk);
void id3_write(buffer *b, kept *k, bool chapters);
void id3_write_chunk(buffer *b, kept *k, bool chapters, const form_style *style);

/* Adds the APEv2 tag at the end of an MP3, once its other tags have been read. */
gsig_status ape_read(reader *r);

/* Vorbis comments, and the two containers that have them. comments_write() returns how many it wrote. */
gsig_status comments_collect(reader *r, cursor block);
gsig_status comment_interpret(reader *r, const reader_chunk *comment);
int comments_write(buffer *b, kept *k, bool pictures, uint32_t speakers);
gsig_status flac_collect(reader *r, int64_t offset);
void flac_write(buffer *b, kept *k);
gsig_status ogg_collect(reader *r);

/* How many tags a comment, an ID3 frame or CAF's info chunk holds, at least; 0 for other chunks. */
int tags_stored_in(const reader_chunk *chunk);

/* The Unix time that the tags creation_time and date give, or NaN. */
double start_time_of_tags(const gsig_tag *tags, int count);

/* Sets the reader's start from the best of its chunks and tags. */
void start_time_find(reader *r);

#endif
