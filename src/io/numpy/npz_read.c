/* Reads NumPy's .npz. One member is unpacked to a nameless file and read from there as NPY, so its CRC is checked
 * before any of it is used, and it can be read in any order. */
#include "core/file.h"
#include "core/text.h"
#include "io/formats.h"
#include "io/numpy/npy_header.h"
#include "io/numpy/npy_read.h"
#include "io/numpy/zip_archive.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SUFFIX      ".npy"
#define MAX_MEMBERS (1 << 20)
#define MAX_LISTED  20 /* members in a message */

typedef struct npz_reader {
    npy_reader npy;
    char rate_text[256]; /* where the rate is from, or why there is none */
} npz_reader;

typedef struct member {
    int64_t index; /* in the archive */
    npy_header header;
    bool is_signal; /* it holds numbers, and not just one */
    bool is_rate;   /* it is one real number, with a name that says so */
    double value;
} member;

typedef struct contents {
    zip_archive *zip;
    int count;
    member *members;
    char **names; /* without the suffix */
    bool *chosen;
} contents;

/* Case does not count, nor does what joins words. */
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

static gsig_status read_member(void *zip, void *data, size_t size, size_t *got)
{
    return zip_archive_read(zip, data, size, got);
}

static gsig_status read_scalar(zip_archive *zip, element type, double *value)
{
    uint8_t bytes[64]; /* more than there is, so that the CRC is reached */
    size_t got;
    TRY(zip_archive_read(zip, bytes, sizeof(bytes), &got));
    float single = NAN;
    *value = NAN;
    const bool is_single = element_dtype(type) == GSIG_FLOAT32;
    element_decode(type, is_single ? (void *)&single : value, bytes, got == (size_t)type.width);
    *value = is_single ? single : *value;
    return GSIG_OK;
}

static gsig_status survey_member(const reader *r, zip_archive *zip, const char *name, member *m)
{
    char label[MESSAGE_SIZE / 2];
    snprintf(label, sizeof(label), "%s: %s", r->input.name, name);
    TRY(zip_archive_select(zip, m->index));
    const npy_header *h = &m->header;
    const gsig_status status = npy_read_header(label, read_member, zip, &m->header);
    element type;
    if (status || !element_from_descr(h->descr, &type))
        return status == GSIG_ERROR_UNSUPPORTED ? GSIG_OK : status;

    m->is_signal = h->ndim > 2 || (h->ndim > 0 && h->shape[0] != 1) || (h->ndim > 1 && h->shape[1] != 1);
    m->is_rate = !m->is_signal && !type.is_complex && type.kind != 'b' && names_a_rate(name);
    return m->is_rate ? read_scalar(zip, type, &m->value) : GSIG_OK;
}

static gsig_status fail_other_zip(const reader *r, const zip_archive *zip)
{
    for (int64_t i = 0; i < zip_archive_count(zip); i++) {
        const char *name = zip_archive_name(zip, i);
        if (!strncmp(name, "xl/", 3) || !strcmp(name, "content.xml"))
            return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: cannot read a spreadsheet; save the sheet as CSV", r->input.name);
    }
    return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a zip archive with no NumPy array in it; unpack it, and name its files",
                r->input.name);
}

static gsig_status survey(const reader *r, contents *c)
{
    const int64_t count = zip_archive_count(c->zip);
    if (count > MAX_MEMBERS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: %" PRId64 " members; the limit is %d", r->input.name, count,
                    MAX_MEMBERS);
    c->members = calloc((size_t)count + 1, sizeof(*c->members));
    c->names = calloc((size_t)count + 1, sizeof(*c->names));
    c->chosen = calloc((size_t)count + 1, sizeof(*c->chosen));
    if (!c->members || !c->names || !c->chosen)
        return fail_memory();

    for (int64_t i = 0; i < count; i++) {
        const char *file = zip_archive_name(c->zip, i), *dot = strrchr(file, '.');
        if (!dot || strcmp(dot, SUFFIX) != 0 || !strncmp(file, "__MACOSX/", 9))
            continue;
        const int n = c->count++;
        c->members[n].index = i;
        c->names[n] = text_to_utf8(file, (size_t)(dot - file));
        TRY(c->names[n] ? survey_member(r, c->zip, c->names[n], &c->members[n]) : fail_memory());
    }
    return c->count ? GSIG_OK : fail_other_zip(r, c->zip);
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
    return FAIL(GSIG_ERROR_INVALID, "%s: name one of its %d arrays with --columns: %s", r->input.name, c->count, list);
}

static gsig_status choose(reader *r, const contents *c, int *choice)
{
    const char *asked = r->params.columns;
    if (asked)
        TRY(reader_select(r, "--columns", asked, c->count, (const char *const *)c->names, c->chosen));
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
                         asked           ? "--columns names it"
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
            snprintf(z->rate_text, sizeof(z->rate_text), "its '%.60s' is %g; give --rate", c->names[i], value);
        else if (value != c->members[first].value)
            snprintf(z->rate_text, sizeof(z->rate_text), "its '%.60s' and '%.60s' differ; give --rate", c->names[first],
                     c->names[i]);
        if (z->rate_text[0]) {
            r->rate_advice = z->rate_text;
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
                         "it is one number, and its name is that of a rate; taken as hertz");
}

static gsig_status unpack(const reader *r, zip_archive *zip, int spool, int64_t *size)
{
    char buffer[1 << 16];
    for (size_t got = 1; got; *size += (int64_t)got) {
        TRY(zip_archive_read(zip, buffer, sizeof(buffer), &got));
        if (!file_write(spool, *size, buffer, got))
            return fail_spool(r->input.name);
    }
    return GSIG_OK;
}

static gsig_status open_member(reader *r, contents *c)
{
    int choice = 0, spool;
    TRY(zip_archive_open(&r->input, &c->zip));
    TRY(survey(r, c));
    TRY(choose(r, c, &choice));
    TRY(zip_archive_select(c->zip, c->members[choice].index));
    TRY(file_open_spool(r->input.name, &spool));
    int64_t size = 0;
    const gsig_status status = unpack(r, c->zip, spool, &size);
    input_replace(&r->input, spool, size);
    TRY(status ? status : npy_open(r));

    snprintf(r->container, sizeof(r->container), "NPZ");
    if (r->format.channels == 1)
        TRY(reader_name_channel(r, 0, c->names[choice], ""));
    return take_rate(r, c);
}

probe_score npz_probe(probe_data *p)
{
    return !memcmp(p->head, "PK\3\4", 4) || !memcmp(p->head, "PK\5\6", 4) ? PROBE_SIGNATURE : PROBE_NO;
}

static gsig_status npz_open(reader *r)
{
    TRY(input_spool(&r->input)); /* the list of members is at the end */

    contents c = { 0 };
    const gsig_status status = open_member(r, &c);
    zip_archive_close(c.zip);
    for (int i = 0; i < c.count; i++)
        free(c.names[i]);
    free(c.names);
    free(c.members);
    free(c.chosen);
    return status;
}

const reader_class reader_npz = {
    .name = "libzip",
    .selects = true,
    .state_size = sizeof(npz_reader),
    .many_channels = true,
    .holds_markers = true,
    .open = npz_open,
    .read = npy_read,
    .seek = npy_seek,
    .close = npy_close,
};
