/* Which files of a folder are recordings, and what their outputs are called. */
#include "io/formats.h"
#include "pipeline/batch/plan.h"
#include "util/extension.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* What an extension says of a file. */
typedef struct file_kind {
    bool known;
    bool written;       /* io/formats.c has a writer for it */
    bool table;         /* .gz, .xz or .zst may follow */
    bool raw;           /* the file has no header */
    bool vague;         /* any kind of file may have this extension, so a folder's are taken only with a `format` */
    const char *output; /* NULL keeps the extension */
} file_kind;

/* What io/formats.c does not say: the extensions that are only read, and those whose outputs get another. */
static const struct family {
    const char *extensions; /* each followed by a space */
    file_kind kind;
} families[] = {
    { ".sigmf-data ", { .raw = true } },
    /* 8 bits cannot hold a filter's result. */
    { ".cu8 .cs8 ", { .output = ".cf32" } },
    { ".u8 .s8 ", { .output = ".f32" } },
    { ".dat .log .asc .tab ", { .table = true } },
    { ".lvm ", { .table = true, .output = ".tsv" } },
    { ".npz ", { .output = ".npy" } },
    { ".m4a .m4b .aac .ac3 .eac3 .wma .wv .ape .tta .mka .mp2 .oga .amr .aifc .snd .sph .voc .rf64 .bwf .wave "
      ".mp4 .mov .mkv .webm .avi ",
      { .output = ".wav" } },
};

const char *name_extension(const char *path)
{
    const char *dot = extension_dot(path);
    return dot ? dot : path + strlen(path);
}

static const struct family *find_family(const char *extension)
{
    const char *compressed = compression_dot(extension);
    const size_t length = compressed ? (size_t)(compressed - extension) : strlen(extension);
    for (const struct family *f = families; f < families + COUNT(families); f++)
        for (const char *each = f->extensions; *each; each = strchr(each, ' ') + 1)
            if (strcspn(each, " ") == length && !strncasecmp(each, extension, length) && (f->kind.table || !compressed))
                return f;
    return NULL;
}

static file_kind kind_of(const char *path)
{
    const char *extension = name_extension(path);
    const struct family *f = find_family(extension);
    const container *c = *extension ? format_container(extension + 1) : NULL;
    file_kind kind = f ? f->kind : (file_kind){ 0 };
    kind.known = f || c;
    if (c) {
        kind.written = true;
        kind.table = c->writer == &writer_table;
        kind.raw |= c->headerless;
        kind.vague = c->headerless && !c->variant;
    }
    return kind;
}

bool name_is_recording(const char *path)
{
    const file_kind kind = kind_of(path);
    return kind.known && !kind.vague;
}

bool name_is_table(const char *path)
{
    return kind_of(path).table;
}

bool name_has_header(const char *path)
{
    const file_kind kind = kind_of(path);
    return kind.known && !kind.raw && !kind.table; /* a .dat may be anything */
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

static const char *output_extension(const batch_plan *plan, const char *path)
{
    const file_kind kind = kind_of(path);
    if (plan->options.reading.format && (!kind.written || kind.table))
        return ".npy"; /* raw samples cannot be written under the input's extension */
    return kind.output ? kind.output : name_extension(path);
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
