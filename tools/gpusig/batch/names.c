/* Which files of a folder are recordings, and what their outputs are called. */
#include "batch/plan.h"
#include "util/extension.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct family {
    const char *extensions; /* each followed by a space */
    bool type;              /* --type can name them */
    bool table;
    bool raw;           /* they have no header */
    bool vague;         /* a file of any kind may have one, so it is taken from a folder only with --format */
    const char *output; /* NULL keeps the extension */
} family;

static const family families[] = {
    { ".wav .flac .aiff .aif .au .caf .w64 .ogg .opus .mp3 .npy .edf .bdf .mseed .miniseed .sigmf-meta .sigmf ",
      .type = true },
    { ".sigmf-data .cu16 .cs16 .cs32 .cf32 .cfile .cf64 .u16 .s16 .s24 .s32 .f32 .f64 ", .type = true, .raw = true },
    /* 8 bits cannot hold a filter's result. */
    { ".cu8 .cs8 ", .type = true, .raw = true, .output = ".cf32" },
    { ".u8 .s8 ", .type = true, .raw = true, .output = ".f32" },
    { ".raw .bin .iq ", .type = true, .raw = true, .vague = true },
    { ".csv .tsv .txt .csv.gz .tsv.gz .txt.gz ", .type = true, .table = true },
    { ".dat .log .asc .tab .dat.gz .log.gz .asc.gz .tab.gz ", .table = true },
    { ".lvm .lvm.gz ", .table = true, .output = ".tsv" },
    { ".npz ", .output = ".npy" },
    { ".m4a .m4b .aac .ac3 .eac3 .wma .wv .ape .tta .mka .mp2 .oga .amr .aifc .snd .sph .voc .rf64 .bwf .wave "
      ".mp4 .mov .mkv .webm .avi ",
      .output = ".wav" },
};

const char *name_extension(const char *path)
{
    const char *dot = extension_dot(path);
    return dot ? dot : path + strlen(path);
}

/* `word` is an extension without its dot. */
static const family *find_family(const char *word)
{
    const size_t length = strlen(word);
    for (const family *f = families; f < families + COUNT(families); f++)
        for (const char *each = f->extensions; *each; each = strchr(each, ' ') + 1)
            if (strcspn(each + 1, " ") == length && !strncasecmp(each + 1, word, length))
                return f;
    return NULL;
}

static const family *family_of(const char *path)
{
    const char *extension = name_extension(path);
    return *extension ? find_family(extension + 1) : NULL;
}

bool name_is_recording(const char *path)
{
    const family *f = family_of(path);
    return f && !f->vague;
}

bool name_is_table(const char *path)
{
    const family *f = family_of(path);
    return f && f->table;
}

bool name_has_header(const char *path)
{
    const family *f = family_of(path);
    return f && !f->raw && !f->table; /* a .dat may be anything */
}

gsig_status name_check_type(const char *type)
{
    const family *f = find_family(type);
    if (f && f->type)
        return GSIG_OK;
    char choices[512] = "";
    for (f = families; f < families + COUNT(families) && f->type; f++)
        snprintf(choices + strlen(choices), sizeof(choices) - strlen(choices), "%s", f->extensions);
    return gsig_fail(GSIG_ERROR_INVALID, "cannot write .%s; the choices are %s", type, choices);
}

/* NULL if memory ran out. */
static char *respell(const char *prefix, const char *path, const char *dot, const char *extension)
{
    char *spelt;
    return asprintf(&spelt, "%s%.*s%s%s", prefix, (int)(name_extension(path) - path), path, dot, extension) < 0 ? NULL
                                                                                                                : spelt;
}

gsig_status name_halves(const char *path, char *halves[MAX_HALVES])
{
    const char *extension = name_extension(path);
    const bool paired = !strcasecmp(extension, ".sigmf-meta") || !strcasecmp(extension, ".sigmf-data");
    halves[0] = strdup(path);
    halves[1] = paired ? strdup(path) : NULL;
    if (halves[0] && halves[1]) {
        const size_t ending = strlen(path) - strlen("meta");
        const bool upper = isupper((unsigned char)path[ending]);
        memcpy(halves[0] + ending, upper ? "META" : "meta", sizeof("meta"));
        memcpy(halves[1] + ending, upper ? "DATA" : "data", sizeof("data"));
    }
    return halves[0] && (halves[1] || !paired) ? GSIG_OK : fail_memory();
}

static const char *output_extension(const batch_plan *plan, const char *input)
{
    const family *f = family_of(input);
    if (plan->common->source.format && !(f && f->type && !f->table))
        return ".npy"; /* raw samples cannot be written under this one */
    return f && f->output ? f->output : name_extension(input);
}

gsig_status name_output(const batch_plan *plan, const char *relative, batch_task *task)
{
    const char *type = plan->params->container;
    char *path = respell(plan->prefix, relative, type ? "." : "", type ? type : output_extension(plan, relative));
    char *halves[MAX_HALVES] = { 0 };
    const gsig_status status = path ? name_halves(path, halves) : fail_memory();
    free(path);
    for (int i = 0; i < MAX_HALVES; i++)
        task->files[i].path = halves[i];
    TRY(status);
    task->n_files = halves[1] ? 2 : 1;
    task->name = halves[0] + strlen(plan->prefix);
    return GSIG_OK;
}

int name_deal(const batch_task *task, int round, int count)
{
    /* FNV's bits are uneven over names that differ in one digit, so they are stirred. */
    uint64_t hash = hash_text(HASH_START + (uint64_t)round, task->name);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (int)((hash >> 32) % (uint64_t)count);
}
