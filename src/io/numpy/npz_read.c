/* Reads NumPy's .npz. One member is unpacked to a nameless file and read from there as NPY, so its CRC is checked
 * before any of it is used, and it can be read in any order. */
#include "core/params/text.h"
#include "io/archive/unpack.h"
#include "io/formats.h"
#include "io/numpy/npy_header.h"
#include "io/numpy/npy_read.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define EMPTY_ZIP   "PK\5\6"
#define SUFFIX      ".npy"
#define MAX_MEMBERS (1 << 20)
#define MAX_LISTED  20 /* members in a message */

typedef struct npz_reader {
    npy_reader npy;
    char rate_text[256]; /* where the rate is from, or why there is none */
} npz_reader;

typedef struct member {
    int index; /* among the archive's files */
    npy_header header;
    bool is_signal; /* holds more than one number */
    bool is_rate;   /* is one real number, named as a rate */
    double value;
} member;

typedef struct contents {
    unpacker *zip;
    bool spreadsheet;
    int count;
    member *members;
    char **names; /* without the suffix */
    bool *chosen;
} contents;

/* Ignores case and the separators between words. */
static bool names_a_rate(const char *name)
{
    static const char *const known[] = { "fs",           "fshz",           "sr",           "rate",
                                         "ratehz",       "srate",          "sfreq",        "samprate",
                                         "samplerate",   "sampleratehz",   "samplefreq",   "samplefrequency",
                                         "samplingrate", "samplingratehz", "samplingfreq", "samplingfrequency" };
    char plain[32] = "";
    for (size_t n = 0; *name && n < sizeof(plain) - 1; name++)
        if (!strchr("_- ", *name))
            plain[n++] = (char)tolower((unsigned char)*name);
    for (int i = 0; i < COUNT(known); i++)
        if (!strcmp(plain, known[i]))
            return true;
    return false;
}

static gsig_status read_scalar(unpacker *zip, element type, double *value)
{
    uint8_t bytes[64]; /* more than the member holds, so that the CRC is checked */
    size_t got;
    TRY(unpack_read(zip, bytes, sizeof(bytes), &got));
    float single = NAN;
    *value = NAN;
    const bool is_single = element_dtype(type) == GSIG_FLOAT32;
    element_decode(type, is_single ? (void *)&single : value, bytes, got == (size_t)type.width);
    *value = is_single ? single : *value;
    return GSIG_OK;
}

static gsig_status read_member_header(const reader *r, unpacker *zip, const char *name, member *m)
{
    char label[MESSAGE_SIZE / 2];
    snprintf(label, sizeof(label), "%s: %s", r->input.name, name);
    const npy_header *h = &m->header;
    const gsig_status status = npy_read_header(label, unpack_read, zip, &m->header);
    element type;
    if (status || !element_from_descr(h->descr, &type))
        return status == GSIG_ERROR_UNSUPPORTED ? GSIG_OK : status;

    m->is_signal = h->ndim > 2 || (h->ndim > 0 && h->shape[0] != 1) || (h->ndim > 1 && h->shape[1] != 1);
    m->is_rate = !m->is_signal && !type.is_complex && type.kind != 'b' && names_a_rate(name);
    return m->is_rate ? read_scalar(zip, type, &m->value) : GSIG_OK;
}

static gsig_status fail_other_zip(const reader *r, const contents *c)
{
    if (c->spreadsheet)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: cannot read a spreadsheet; save the sheet as CSV", r->input.name);
    return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a zip archive with no NumPy array in it; unpack it, and name its files",
                r->input.name);
}

static gsig_status add_member(const reader *r, contents *c, int index, const char *name, size_t length)
{
    member *members = grow(c->members, c->count, sizeof(*members));
    c->members = members ? members : c->members;
    char **names = members ? grow(c->names, c->count, sizeof(*names)) : NULL;
    if (!names)
        return fail_memory();
    c->names = names;
    const int n = c->count++;
    c->members[n] = (member){ .index = index };
    c->names[n] = text_to_utf8(name, length);
    return c->names[n] ? read_member_header(r, c->zip, c->names[n], &c->members[n]) : fail_memory();
}

static gsig_status list_members(const reader *r, contents *c)
{
    TRY(unpack_open(&r->input, UNPACK_ZIP, &c->zip));
    for (int i = 0;; i++) {
        unpack_member file;
        TRY(unpack_next(c->zip, &file));
        if (!file.name)
            break;
        if (i == MAX_MEMBERS)
            return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: more members than the limit of %d", r->input.name, MAX_MEMBERS);
        c->spreadsheet |= !strncmp(file.name, "xl/", 3) || !strcmp(file.name, "content.xml");
        const char *dot = strrchr(file.name, '.');
        if (dot && !strcmp(dot, SUFFIX) && strncmp(file.name, "__MACOSX/", 9) != 0)
            TRY(add_member(r, c, i, file.name, (size_t)(dot - file.name)));
    }
    if (!c->count)
        return fail_other_zip(r, c);
    c->chosen = calloc((size_t)c->count, sizeof(*c->chosen));
    return c->chosen ? GSIG_OK : fail_memory();
}

static void print_member(FILE *text, const char *name, const npy_header *h)
{
    fprintf(text, "%.60s (", name);
    for (int axis = 0; axis < MIN(h->ndim, COUNT(h->shape)); axis++)
        fprintf(text, "%s%" PRId64, axis ? " x " : "", h->shape[axis]);
    fputs(!h->descr[0] ? "records)" : !h->ndim ? "scalar)" : h->ndim > COUNT(h->shape) ? " x ...)" : ")", text);
}

static gsig_status fail_choice(const reader *r, const contents *c)
{
    char list[MESSAGE_SIZE * 3 / 4] = "";
    FILE *text = fmemopen(list, sizeof(list) - 1, "w");
    if (!text)
        return fail_memory();
    for (int i = 0; i < MIN(c->count, MAX_LISTED); i++) {
        fputs(i ? ", " : "", text);
        print_member(text, c->names[i], &c->members[i].header);
    }
    if (c->count > MAX_LISTED)
        fprintf(text, " and %d more", c->count - MAX_LISTED);
    fclose(text);
    return FAIL(GSIG_ERROR_INVALID, "%s: it has %d arrays: %s; name one with `columns`", r->input.name, c->count, list);
}

static gsig_status choose(reader *r, const contents *c, int *choice)
{
    const char *asked = r->params.columns;
    if (asked)
        TRY(reader_select(r, "`columns`", asked, c->count, (const char *const *)c->names, c->chosen));
    int found = 0;
    for (int i = 0; i < c->count; i++) {
        if (asked ? c->chosen[i] : c->members[i].is_signal || c->count == 1) {
            *choice = i;
            found++;
        }
    }
    if (found != 1 || (asked && c->count > 1 && !c->members[*choice].header.ndim))
        return fail_choice(r, c);
    return reader_decide(r, "array", c->names[*choice], "%s",
                         asked           ? SPELL(role_asked.reason)
                         : c->count == 1 ? "it is the only one"
                                         : "the others are single values, or not numbers");
}

static gsig_status take_rate(reader *r, const contents *c)
{
    npz_reader *z = r->state;
    int first = -1;
    for (int i = 0; i < c->count; i++) {
        const double value = c->members[i].value;
        if (!c->members[i].is_rate)
            continue;
        first = first < 0 ? i : first;
        if (!(value > 0 && isfinite(value)))
            snprintf(z->rate_text, sizeof(z->rate_text), "its '%.60s' is %g", c->names[i], value);
        else if (value != c->members[first].value)
            snprintf(z->rate_text, sizeof(z->rate_text), "its '%.60s' and '%.60s' differ", c->names[first],
                     c->names[i]);
        if (z->rate_text[0]) {
            r->rate_fault = z->rate_text;
            return GSIG_OK;
        }
    }
    if (first >= 0)
        r->format.rate = c->members[first].value;
    if (first < 0 || r->params.rate != GSIG_AUTO)
        return GSIG_OK;
    snprintf(z->rate_text, sizeof(z->rate_text), "the scalar '%.60s'", c->names[first]);
    r->rate_from = z->rate_text;
    return reader_decide(r, "rate", c->names[first],
                         "it is a single number that is named as a rate, and is taken as hertz");
}

/* libarchive reads members only in order, so the archive is opened again. */
static gsig_status unpack(reader *r, contents *c, int index)
{
    unpack_close(c->zip);
    TRY(unpack_open(&r->input, UNPACK_ZIP, &c->zip));
    for (unpack_member file; index >= 0; index--) {
        TRY(unpack_next(c->zip, &file));
        if (!file.name)
            return fail_changed(r->input.name);
    }
    return input_replace_by(&r->input, unpack_read, c->zip);
}

static gsig_status open_member(reader *r, contents *c)
{
    char magic[4];
    TRY(input_peek(&r->input, 0, magic, sizeof(magic)));
    if (!memcmp(magic, EMPTY_ZIP, sizeof(magic))) /* which libarchive takes for a damaged one */
        return fail_other_zip(r, c);
    int choice = 0;
    TRY(list_members(r, c));
    TRY(choose(r, c, &choice));
    TRY(unpack(r, c, c->members[choice].index));
    TRY(npy_open(r));

    snprintf(r->container, sizeof(r->container), "NPZ");
    if (r->format.channels == 1)
        TRY(reader_name_channel(r, 0, c->names[choice], ""));
    return take_rate(r, c);
}

probe_score npz_probe(probe_data *p)
{
    return !memcmp(p->head, "PK\3\4", 4) || !memcmp(p->head, EMPTY_ZIP, 4) ? PROBE_SIGNATURE : PROBE_NO;
}

static gsig_status npz_open(reader *r)
{
    TRY(input_spool(&r->input)); /* the list of members is at the end */

    contents c = { 0 };
    const gsig_status status = open_member(r, &c);
    unpack_close(c.zip);
    for (int i = 0; i < c.count; i++)
        free(c.names[i]);
    free(c.names);
    free(c.members);
    free(c.chosen);
    return status;
}

const reader_class reader_npz = {
    .name = "libarchive",
    .selects = true,
    .state_size = sizeof(npz_reader),
    .many_channels = true,
    .holds_markers = true,
    .open = npz_open,
    .read = npy_read,
    .seek = npy_seek,
    .close = npy_close,
};
