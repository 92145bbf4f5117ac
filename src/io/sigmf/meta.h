/* Reading SigMF's metadata, and making the metadata of an output. */
#ifndef IO_SIGMF_META_H
#define IO_SIGMF_META_H

#include "io/raw/raw.h"

#include <jansson.h>

/* The metadata of a source, if it is SigMF; else NULL. The metadata has been checked, and the source owns it. */
const json_t *sigmf_meta_of(gsig_source *source);

/* Validates the fields that the reader relies on, and fills in the reader's state and format, except the length. */
gsig_status sigmf_meta_describe(reader *r, const json_t *meta);

/* Gives the reader its tags and annotations, once the length is set. */
gsig_status sigmf_meta_annotate(reader *r, const json_t *meta);

/* The frames by which a capture's index or time is later than the samples of the previous capture account for. A host's
 * clock may be off by 0.1 s. */
double sigmf_frames_missing(const json_t *before, const json_t *capture, double rate);

/* An annotation's length. With no count, the annotation lasts to the end of its capture. */
int64_t sigmf_annotation_frames(const reader *r, const json_t *meta, const json_t *annotation);

/* The global fields that other formats have tags for. A field is written from the first of its tags that is there. */
typedef struct sigmf_field {
    const char *key, *tags[3];
} sigmf_field;
extern const sigmf_field sigmf_fields[]; /* ended by a NULL key */

/* A count or an index in checked metadata; 0 if it is not there. */
static inline int64_t sigmf_count(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_real(value) ? (int64_t)json_real_value(value) : json_integer_value(value);
}

/* The index of the data's first frame. That is core:offset, unless the writer counted from 0 anyway, as some do. */
int64_t sigmf_first_index(const json_t *meta);

/* The metadata text for samples that a writer is about to store as `type`. The caller frees the text. */
gsig_status sigmf_meta_print(const writer *w, element type, char **text);

#endif
