/* Which files of a folder are recordings, and what their outputs are called. */
#include "pipeline/batch/plan.h"
#include "util/extension.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct family {
    const char *extensions; /* each followed by a space */
    bool type;              /* `container` can name them */
    bool table;             /* .gz, .xz or .zst may follow */
    bool raw;               /* they have no header */
    bool vague;             /* a file of any kind may have one, so it is taken from a folder only with a `format` */
    const char *output;     /* NULL keeps the extension */
} family;

static const family families[] = {
    { ".wav .flac .aiff .aif .au .caf .w64 .ogg .opus .mp3 .npy .edf .bdf .mseed .miniseed .sigmf-meta .sigmf ",
      .type = true },
    { ".sigmf-data .cu16 .cs16 .cs32 .cf32 .cfile .cf64 .u16 .s16 .s24 .s32 .f32 .f64 ", .type = true, .raw = true },
    /* 8 bits cannot hold a filter's result. */
    { ".cu8 .cs8 ", .type = true, .raw = true, .output = ".cf32" },
    { ".u8 .s8 ", .type = true, .raw = true, .output = ".f32" },
    { ".raw .bin .iq ", .type = true, .raw = true, .vague = true },
    { ".csv .tsv .txt ", .type = true, .table = true },
    { ".dat .log .asc .tab ", .table = true },
    { ".lvm ", .table = true, .output = ".tsv" },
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
    const char *compressed = compression_dot(word);
    const size_t length = compressed ? (size_t)(compressed - word) : strlen(word);
    for (const family *f = families; f < families + COUNT(families); f++)
        for (const char *each = f->extensions; *each; each = strchr(each, ' ') + 1)
            if (strcspn(each + 1, " ") == length && !strncasecmp(each + 1, word, length) && (f->table || !compressed))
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
    return FAIL(GSIG_ERROR_INVALID, "cannot write .%s; the choices are %s", type, choices);
}

gsig_status name_files(const char *path, char *paths[MAX_FILES])
{
    const char *extension = name_extension(path);
    const bool paired = !strcasecmp(extension, ".sigmf-meta") || !strcasecmp(extension, ".sigmf-data");
    paths[0] = strdup(path);
    paths[1] = paired ? strdup(path) : NULL;
    if (paths[0] && paths[1]) {
        const size_t ending = strlen(path) - strlen("meta");
        const bool upper = isupper((unsigned char)path[ending]);
        memcpy(paths[0] + ending, upper ? "META" : "meta", sizeof("meta"));
        memcpy(paths[1] + ending, upper ? "DATA" : "data", sizeof("data"));
    }
    return paths[0] && (paths[1] || !paired) ? GSIG_OK : fail_memory();
}

static const char *output_extension(const batch_plan *plan, const char *input)
{
    const family *f = family_of(input);
    if (plan->options.reading.format && !(f && f->type && !f->table))
        return ".npy"; /* raw samples cannot be written under this one */
    return f && f->output ? f->output : name_extension(input);
}

gsig_status name_set_output(const batch_plan *plan, const char *path, batch_task *task)
{
    char *paths[MAX_FILES];
    const gsig_status status = name_files(path, paths);
    for (int i = 0; i < MAX_FILES; i++)
        task->files[i].path = paths[i];
    TRY(status);
    task->n_files = paths[1] ? 2 : 1;
    task->name = paths[0] + strlen(plan->prefix);
    return GSIG_OK;
}

gsig_status name_output(const batch_plan *plan, const char *relative, batch_task *task)
{
    const char *type = plan->options.pipeline.container;
    char *path;
    if (asprintf(&path, "%s%.*s%s%s", plan->prefix, (int)(name_extension(relative) - relative), relative,
                 type ? "." : "", type ? type : output_extension(plan, relative)) < 0)
        return fail_memory();
    const gsig_status status = name_set_output(plan, path, task);
    free(path);
    return status;
}

int name_bucket(const batch_task *task, int seed, int count)
{
    /* FNV's bits are uneven over names that differ in one digit, so they are mixed. */
    uint64_t hash = hash_text(HASH_START + (uint64_t)seed, task->name);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (int)((hash >> 32) % (uint64_t)count);
}
