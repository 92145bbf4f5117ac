#include "pipeline/chain/number_table.h"
#include "core/file.h"
#include "core/params/text.h"
#include "kernels/signal.h"

#include <gpusig/fir.h>
#include <gpusig/source.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define SEPARATORS " \t\r\n,;"
#define BLOCK      65536 /* bytes that are read at once */

static gsig_status append(number_table *t, double value, const char *path)
{
    if (t->count == GSIG_MAX_TAPS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: it has over %d coefficients", path, GSIG_MAX_TAPS);
    if (t->count == t->room) {
        double *grown = realloc(t->values, (size_t)(t->room = 2 * t->room + 256) * sizeof(double));
        if (!grown)
            return fail_memory();
        t->values = grown;
    }
    t->values[t->count++] = value;
    return GSIG_OK;
}

static gsig_status read_line(number_table *t, const char *at, const char *path, int64_t number)
{
    const int64_t before = t->count;
    for (at += strspn(at, SEPARATORS); *at && *at != '#'; at += strspn(at, SEPARATORS)) {
        double value;
        const char *rest = text_to_real(at, &value);
        if (!rest || !strchr(SEPARATORS "#", *rest))
            return FAIL(GSIG_ERROR_DATA, "%s: line %" PRId64 ": '%.*s' is not a finite number", path, number,
                        (int)MIN(strcspn(at, SEPARATORS), 40), at);
        TRY(append(t, value, path));
        at = rest;
    }
    const int columns = (int)(t->count - before);
    if (columns && t->columns && columns != t->columns)
        return FAIL(GSIG_ERROR_DATA, "%s: line %" PRId64 " has %d values, and those before it %d", path, number,
                    columns, t->columns);
    t->columns = MAX(t->columns, columns);
    return GSIG_OK;
}

static gsig_status read_text(number_table *t, FILE *file, const char *path)
{
    char *line = NULL;
    size_t size = 0;
    gsig_status status = GSIG_OK;
    for (int64_t number = 1; !status && getline(&line, &size, file) >= 0 && !ferror(file); number++)
        status = read_line(t, line + (number == 1 && !strncmp(line, "\xef\xbb\xbf", 3) ? 3 : 0), path, number);
    free(line);
    return !status && !feof(file) ? fail_errno(path) : status;
}

static double sample_at(const void *data, gsig_dtype part, int64_t i)
{
    if (part == GSIG_FLOAT32 || part == GSIG_FLOAT64)
        return part == GSIG_FLOAT32 ? ((const float *)data)[i] : ((const double *)data)[i];
    return (part == GSIG_INT16 ? ((const int16_t *)data)[i] : ((const int32_t *)data)[i]) * dtype_sample_scale(part);
}

static gsig_status read_samples(number_table *t, gsig_source *source, const char *path)
{
    const gsig_format *format = gsig_source_format(source);
    const int64_t frame_size = (int64_t)gsig_format_frame_size(format);
    gsig_block block = GSIG_BLOCK(.capacity = div_up(BLOCK, frame_size));
    t->columns = format->channels;
    t->is_complex = dtype_is_complex(format->dtype);
    t->rate = gsig_source_describe(source)->has_rate ? format->rate : 0;

    block.data = malloc((size_t)(block.capacity * frame_size));
    gsig_status status = block.data ? GSIG_OK : fail_memory();
    while (!status && !(status = gsig_source_read(source, &block)) && block.frames)
        for (int64_t i = 0; !status && i < block.frames * t->columns * dtype_parts(format->dtype); i++)
            status = append(t, sample_at(block.data, dtype_real(format->dtype), i), path);
    free(block.data);
    if (!status && gsig_source_warning(source, 0)) /* truncated coefficients would be a different filter */
        return FAIL(GSIG_ERROR_DATA, "%s", gsig_source_warning(source, 0));
    return status;
}

/* The caller's reading params do not apply to coefficients, so messages must not advise them. */
static gsig_status read_recording(number_table *t, const char *path)
{
    static const gsig_spelling no_params[] = { { 0 } };
    const gsig_spelling *callers = gsig_use_spellings(no_params);
    gsig_source *source;
    gsig_status status =
        gsig_source_open(&GSIG_SOURCE_PARAMS(.path = path, .rate_optional = true, .time_axis = 0), &source);
    status = status ? status : read_samples(t, source, path);
    gsig_source_close(source);
    gsig_use_spellings(callers);
    return status;
}

/* No binary format that a source reads starts as a number or a comment does. A pipe is always taken for text. */
static bool looks_like_text(FILE *file)
{
    unsigned char head[64];
    if (fseek(file, 0, SEEK_SET))
        return true;
    const size_t size = fread(head, 1, sizeof(head), file);
    fseek(file, 0, SEEK_SET); /* fseek(), unlike rewind(), keeps the error flag */
    for (size_t i = 0; i < size; i++)
        if (head[i] < ' ' && !isspace(head[i]))
            return false;
    return true;
}

gsig_status number_table_read(number_table *t, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(path);
    const bool is_text = looks_like_text(file);
    gsig_status status = ferror(file) ? fail_errno(path) : is_text ? read_text(t, file, path) : GSIG_OK;
    fclose(file);
    if (!status && !is_text)
        status = read_recording(t, path);
    return !status && !t->count ? FAIL(GSIG_ERROR_DATA, "%s: it has no coefficients", path) : status;
}

bool number_table_is_inline(const char *text)
{
    return !text[strspn(text, SEPARATORS "0123456789.+-eE")] && strpbrk(text, "0123456789");
}

gsig_status number_table_parse(number_table *t, const char *text)
{
    char *copy = strdup(text), *rest = copy;
    gsig_status status = copy ? GSIG_OK : fail_memory();
    for (int64_t number = 1; !status && rest; number++)
        status = read_line(t, strsep(&rest, ";\n"), text, number);
    free(copy);
    return status == GSIG_ERROR_DATA ? GSIG_ERROR_INVALID : status;
}
