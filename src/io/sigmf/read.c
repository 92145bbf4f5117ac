/* Reads SigMF, from either file of a pair or from an archive. */
#include "core/format.h"
#include "io/archive/pack.h"
#include "io/archive/unpack.h"
#include "io/formats.h"
#include "io/pcm.h"
#include "io/sigmf/files.h"
#include "io/sigmf/gaps.h"
#include "io/sigmf/sha512.h"
#include "io/source/source.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECKED_AT_ONCE (64 << 20) /* bytes; more data is checked as it is read */

/* Frames that are contiguous in the file. A capture with a header starts another run. */
typedef struct run {
    int64_t frame, byte; /* the run's first frame, and its byte offset */
} run;

typedef struct sigmf_reader {
    raw_reader raw;
    json_t *meta;
    input other; /* the file of the pair that the caller did not name, if any */
    input *data;
    run *runs;
    size_t n_runs;
    int64_t stored_frames;
    sigmf_gaps gaps;

    int64_t begin, size;  /* of the dataset, in `data` */
    const char *checksum; /* NULL if there is none, or once it has been compared */
    sha512 hash;
    int64_t hashed_frames;
} sigmf_reader;

/* Hashes the dataset up to byte `end` of the data, and compares the checksum if that is all of it. */
static gsig_status check_up_to(reader *r, int64_t end)
{
    sigmf_reader *s = r->state;
    uint8_t buffer[1 << 16];
    for (int64_t at; (at = s->begin + (int64_t)s->hash.size) < end;) {
        size_t got;
        TRY(input_read_at(s->data, at, buffer, (size_t)MIN(end - at, (int64_t)sizeof(buffer)), &got));
        if (!got)
            return fail_changed(s->data->name);
        sha512_add(&s->hash, buffer, got);
    }
    if (end < s->begin + s->size)
        return GSIG_OK;
    char text[SHA512_DIGITS + 1];
    sha512_finish(&s->hash, text);
    if (strcasecmp(text, s->checksum) != 0)
        reader_warn(r, "damaged or truncated: the data does not match its core:sha512");
    s->checksum = NULL;
    return GSIG_OK;
}

/* Lays the captures over the `size` bytes at `begin` of the data. */
static gsig_status find_runs(reader *r, int64_t begin, int64_t size)
{
    sigmf_reader *s = r->state;
    const json_t *captures = json_object_get(s->meta, "captures");
    const int64_t frame_size = s->raw.frame_size, first_index = sigmf_first_index(s->meta);
    const int64_t end = begin + MAX(size - sigmf_count(json_object_get(s->meta, "global"), "core:trailing_bytes"), 0);
    run *last = s->runs = malloc((json_array_size(captures) + 1) * sizeof(*s->runs));
    if (!last)
        return fail_memory();

    *last = (run){ 0, begin };
    for (size_t i = 0; i < json_array_size(captures); i++) {
        const json_t *capture = json_array_get(captures, i);
        const int64_t frame = sigmf_count(capture, "core:sample_start") - first_index;
        const int64_t header = sigmf_count(capture, "core:header_bytes");
        const bool reached = frame - last->frame <= (end - last->byte) / frame_size;
        const int64_t byte = reached ? last->byte + (frame - last->frame) * frame_size + header : INT64_MAX;
        if (byte > end)
            reader_warn(r, "truncated: the data ends before the capture at frame %" PRId64, frame);
        if (reached && header)
            *++last = (run){ frame, MIN(byte, end) };
        if (byte > end)
            break;
    }
    s->n_runs = (size_t)(last - s->runs) + 1;
    r->format.length = last->frame + (end - last->byte) / frame_size;
    raw_check_remainder(r, end - last->byte);
    return GSIG_OK;
}

static gsig_status describe(reader *r, input *data, int64_t begin, int64_t size)
{
    sigmf_reader *s = r->state;
    s->data = data;
    TRY(sigmf_meta_describe(r, s->meta));
    r->extension = "sigmf";
    r->length_exact = true;
    r->frames_from = "the data's size";
    TRY(find_runs(r, begin, size));
    s->stored_frames = r->format.length;
    TRY(sigmf_gaps_find(r, s->meta, &s->gaps));
    TRY(sigmf_meta_annotate(r, s->meta));

    s->begin = begin;
    s->size = size;
    s->checksum = json_string_value(json_object_get(json_object_get(s->meta, "global"), "core:sha512"));
    sha512_start(&s->hash);
    return s->checksum && *s->checksum && size <= CHECKED_AT_ONCE ? check_up_to(r, begin + size) : GSIG_OK;
}

static gsig_status open_other_half(reader *r)
{
    sigmf_reader *s = r->state;
    char path[PATH_MAX];
    TRY(sigmf_other_half(r->params.path, s->meta, path));
    struct stat st;
    if (!stat(path, &st) && !S_ISREG(st.st_mode)) /* a FIFO or a device might never end */
        return FAIL(GSIG_ERROR_DATA, "%s: the other file of the SigMF pair, %s, is not a regular file", r->input.name,
                    path);
    const gsig_status status = input_open(&s->other, path);
    if (!status)
        return input_spool(&s->other);
    gsig_fail(status, "%s: SigMF needs both files: %s", r->input.name, gsig_last_error());
    return s->meta ? status : FAIL(status, "%s; give `format` to read the samples alone", gsig_last_error());
}

probe_score sigmf_probe(probe_data *p)
{
    return sigmf_half_of(p->params->path) ? PROBE_EXTENSION : PROBE_NO;
}

static gsig_status pair_open(reader *r)
{
    sigmf_reader *s = r->state;
    const sigmf_half half = sigmf_half_of(r->params.path);
    TRY(input_spool(&r->input));
    if (half == SIGMF_META) {
        TRY(sigmf_load(&r->input, 0, r->input.size, &s->meta));
        TRY(open_other_half(r));
        return describe(r, &s->other, 0, s->other.size);
    }
    TRY(open_other_half(r));
    TRY(sigmf_load(&s->other, 0, s->other.size, &s->meta));
    return describe(r, &r->input, 0, r->input.size);
}

static gsig_status match_members(const input *in, unpacker *tar, sigmf_half half, const char *name,
                                 unpack_member *found, int *count)
{
    /* A truncated archive is read as far as it goes. */
    for (unpack_member m = { 0 }; m.size < in->size - m.begin - TAR_BLOCK;) {
        TRY(unpack_next(tar, &m));
        if (!m.name)
            break;
        const char *own = basename(m.name); /* macOS adds a ._NAME for each file */
        if (name ? !strcmp(own, name) : sigmf_half_of(own) == half && strncmp(own, "._", 2) != 0) {
            *found = (unpack_member){ .begin = m.begin, .size = m.size };
            ++*count;
        }
    }
    return GSIG_OK;
}

/* Counts the members that are this half, or else are called `name` if there is one, and gives the place of the last. */
static gsig_status find_member(const input *in, sigmf_half half, const char *name, unpack_member *found, int *count)
{
    *count = 0;
    unpacker *tar;
    gsig_status status = unpack_open(in, UNPACK_TAR, &tar);
    status = status ? status : match_members(in, tar, half, name, found, count);
    unpack_close(tar);
    return status;
}

/* POSIX's tar, or GNU's. */
probe_score sigmf_archive_probe(probe_data *p)
{
    const uint8_t *magic = p->head + 257;
    return !memcmp(magic, "ustar", 6) || !memcmp(magic, "ustar  ", 8) ? PROBE_SIGNATURE : PROBE_NO;
}

static gsig_status archive_open(reader *r)
{
    sigmf_reader *s = r->state;
    input *in = &r->input;
    TRY(input_spool(in));

    unpack_member m = { 0 };
    int count;
    TRY(find_member(in, SIGMF_META, NULL, &m, &count));
    if (count != 1)
        return FAIL(GSIG_ERROR_UNSUPPORTED,
                    "%s: a tar archive with %d .sigmf-meta files, where one is needed; unpack it, and name its files",
                    in->name, count);
    TRY(sigmf_load(in, m.begin, m.size, &s->meta));
    const char *dataset = json_string_value(json_object_get(json_object_get(s->meta, "global"), "core:dataset"));
    TRY(find_member(in, SIGMF_DATA, NULL, &m, &count));
    if (!count && dataset)
        TRY(find_member(in, SIGMF_DATA, dataset, &m, &count));
    if (count != 1)
        return FAIL(GSIG_ERROR_DATA, "%s: damaged SigMF: the archive has %d files of samples, not 1", in->name, count);
    if (m.size > in->size - m.begin)
        reader_warn(r, "truncated: the archive declares %" PRId64 " bytes of samples, but there are %" PRId64, m.size,
                    in->size - m.begin);
    return describe(r, in, m.begin, MIN(m.size, in->size - m.begin));
}

/* The last run that starts at or before `frame`. */
static size_t find_run(const sigmf_reader *s, int64_t frame)
{
    size_t low = 0;
    for (size_t high = s->n_runs; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(s->runs[middle].frame <= frame ? &low : &high) = middle;
    }
    return low;
}

/* Reads from the stored frame `first` on, in the type that the elements have. */
static gsig_status read_stored(reader *r, int64_t first, void *data, int64_t frames, int64_t *got)
{
    sigmf_reader *s = r->state;
    const raw_reader *raw = &s->raw;
    const size_t i = find_run(s, first);
    frames = MIN(frames, (i + 1 < s->n_runs ? s->runs[i + 1].frame : s->stored_frames) - first);
    s->data->position = s->runs[i].byte + (first - s->runs[i].frame) * raw->frame_size;
    int64_t bytes;
    TRY(element_read(s->data, raw->type, data, frames * r->format.channels, &bytes));
    *got = bytes / raw->frame_size;
    if (!s->checksum || !*s->checksum || first > s->hashed_frames)
        return GSIG_OK;
    s->hashed_frames = MAX(s->hashed_frames, first + *got);
    return check_up_to(r, first + *got == s->stored_frames ? s->begin + s->size : s->data->position);
}

static void fill_with_nan(const gsig_format *format, void *data, int64_t frames)
{
    const size_t size = (size_t)frames * gsig_format_frame_size(format);
    if (dtype_real(format->dtype) == GSIG_FLOAT32)
        for (size_t i = 0; i < size / sizeof(float); i++)
            ((float *)data)[i] = NAN;
    else
        for (size_t i = 0; i < size / sizeof(double); i++)
            ((double *)data)[i] = NAN;
}

static gsig_status sigmf_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    sigmf_reader *s = r->state;
    TRY(input_check(&r->input));
    const int64_t first = sigmf_gaps_locate(&s->gaps, s->raw.position, &frames);
    const gsig_dtype stored = element_dtype(s->raw.type);
    if (first < 0) {
        fill_with_nan(&r->format, data, *got = frames);
    } else {
        TRY(read_stored(r, first, data, frames, got));
        if (stored != r->format.dtype)
            pcm_widen(r->format.dtype, data, stored, (size_t)(*got * r->format.channels));
    }
    s->raw.position += *got;
    return GSIG_OK;
}

static void sigmf_close(reader *r)
{
    sigmf_reader *s = r->state;
    if (s->other.name)
        input_close(&s->other);
    json_decref(s->meta);
    free(s->runs);
    free(s->gaps.list);
}

const json_t *sigmf_meta_of(gsig_source *source)
{
    const reader *r = source_reader(source, &reader_sigmf);
    r = r ? r : source_reader(source, &reader_sigmf_archive);
    return r ? ((const sigmf_reader *)r->state)->meta : NULL;
}

const reader_class reader_sigmf = {
    .name = "gpusig",
    .state_size = sizeof(sigmf_reader),
    .many_channels = true,
    .open = pair_open,
    .read = sigmf_read,
    .seek = raw_seek,
    .close = sigmf_close,
};

const reader_class reader_sigmf_archive = {
    .name = "gpusig",
    .state_size = sizeof(sigmf_reader),
    .many_channels = true,
    .open = archive_open,
    .read = sigmf_read,
    .seek = raw_seek,
    .close = sigmf_close,
};
