#include "io/sigmf/files.h"

#include "core/file.h"
#include "io/sigmf/json.h"
#include "io/writer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define MAX_META_MIB 64 /* the metadata is held whole in memory */

sigmf_half sigmf_half_of(const char *path)
{
    const char *extension = extension_of(path);
    if (extension && !strcasecmp(extension, "sigmf-meta"))
        return SIGMF_META;
    return extension && !strcasecmp(extension, "sigmf-data") ? SIGMF_DATA : SIGMF_NEITHER;
}

gsig_status sigmf_other_half(const char *path, const json_t *meta, char other[PATH_MAX])
{
    static const char *const endings[][2] = { [SIGMF_META] = { "data", "DATA" }, [SIGMF_DATA] = { "meta", "META" } };
    const char *dataset = json_string_value(json_object_get(json_object_get(meta, "global"), "core:dataset"));
    if (dataset && (!*dataset || strchr(dataset, '/')))
        return FAIL(GSIG_ERROR_DATA, "%s: core:dataset is '%s', not the name of a file in its folder", path, dataset);

    const char *slash = strrchr(path, '/');
    const int kept = dataset ? (slash ? (int)(slash + 1 - path) : 0) : (int)strlen(path) - 4;
    const char *ending = dataset ? dataset : endings[sigmf_half_of(path)][!!isupper((unsigned char)path[kept])];
    errno = ENAMETOOLONG;
    const char *folder = dataset && !slash ? "./" : ""; /* or a dataset called "-" would be standard input */
    return snprintf(other, PATH_MAX, "%s%.*s%s", folder, kept, path, ending) < PATH_MAX ? GSIG_OK : fail_errno(path);
}

gsig_status sigmf_load(const input *in, int64_t begin, int64_t size, json_t **meta)
{
    *meta = NULL;
    if (size > MAX_META_MIB << 20)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the metadata is over the limit of %d MiB", in->name, MAX_META_MIB);
    char *text = malloc((size_t)size + 1);
    size_t got = 0;
    gsig_status status = text ? input_read_at(in, begin, text, (size_t)size, &got) : fail_memory();
    if (!status) {
        text[got] = 0;
        status = sigmf_json_parse(in->name, text, got, meta);
    }
    free(text);
    return status;
}

/* Loads a metadata file, or returns NULL. A pipe is not read, since that would consume it. */
static json_t *load_quietly(const char *path)
{
    struct stat st;
    if (sigmf_half_of(path) != SIGMF_META || stat(path, &st) || !S_ISREG(st.st_mode))
        return NULL;
    json_t *meta = NULL;
    input in;
    if (!input_open(&in, path) && !input_is_pipe(&in))
        sigmf_load(&in, 0, in.size, &meta);
    input_close(&in);
    return meta;
}

bool sigmf_includes(const char *path, const struct stat *file)
{
    if (!sigmf_half_of(path))
        return false;
    char other[PATH_MAX];
    json_t *meta = load_quietly(path);
    const bool found = !sigmf_other_half(path, meta, other) && file_is_at(file, other);
    json_decref(meta);
    return found;
}
