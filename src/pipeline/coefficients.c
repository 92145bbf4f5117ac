/* The operators fir and sos, which read their coefficients from a file. */
#include "core/text.h"
#include "pipeline/io/file.h"
#include "pipeline/registry.h"
#include "signal/filter/balance.h"

#include <gpusig/fir.h>
#include <gpusig/iir.h>
#include <gpusig/source.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define SEPARATORS " \t\r\n,;"
#define BLOCK      65536 /* bytes that are read at once */

typedef struct table {
    double *values; /* rows of `columns`, with two for a complex value */
    int64_t count, room;
    int columns;
    bool is_complex;
    double rate; /* 0 if the file has none */
} table;

static gsig_status append(table *t, double value, const char *path)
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

static gsig_status read_line(table *t, const char *at, const char *path, int64_t number)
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

static gsig_status read_text(table *t, FILE *file, const char *path)
{
    char *line = NULL;
    size_t size = 0;
    gsig_status status = GSIG_OK;
    for (int64_t number = 1; !status && getline(&line, &size, file) >= 0; number++)
        status = read_line(t, line + (number == 1 && !strncmp(line, "\xef\xbb\xbf", 3) ? 3 : 0), path, number);
    free(line);
    return !status && ferror(file) ? fail_errno(path) : status;
}

static double sample_at(const void *data, gsig_dtype part, int64_t i)
{
    if (part == GSIG_FLOAT32 || part == GSIG_FLOAT64)
        return part == GSIG_FLOAT32 ? ((const float *)data)[i] : ((const double *)data)[i];
    return (part == GSIG_INT16 ? ((const int16_t *)data)[i] : ((const int32_t *)data)[i]) * dtype_sample_scale(part);
}

static gsig_status read_samples(table *t, gsig_source *source, const char *path)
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
    if (!status && gsig_source_warning(source, 0)) /* part of a filter is another filter */
        return FAIL(GSIG_ERROR_DATA, "%s", gsig_source_warning(source, 0));
    return status;
}

/* No binary format that a source reads starts as a number or a comment does. A pipe is always taken for text. */
static bool looks_like_text(FILE *file)
{
    unsigned char head[64];
    if (fseek(file, 0, SEEK_SET))
        return true;
    const size_t size = fread(head, 1, sizeof(head), file);
    rewind(file);
    for (size_t i = 0; i < size; i++)
        if (head[i] < ' ' && !isspace(head[i]))
            return false;
    return true;
}

static gsig_status read_table(table *t, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(path);
    const bool is_text = looks_like_text(file);
    gsig_status status = is_text ? read_text(t, file, path) : GSIG_OK;
    fclose(file);
    if (!is_text) {
        gsig_source *source;
        status = gsig_source_open(&GSIG_SOURCE_PARAMS(.path = path, .rate_optional = true), &source);
        status = status ? status : read_samples(t, source, path);
        gsig_source_close(source);
    }
    return !status && !t->count ? FAIL(GSIG_ERROR_DATA, "%s: it has no coefficients", path) : status;
}

typedef struct file_params {
    size_t struct_size;
    const char *file;
    int64_t partition;
} file_params;

static gsig_status make_fir(const table *t, const file_params *p, const gsig_format *input, gsig_op **op)
{
    if (t->rate && t->rate != input->rate)
        return FAIL(GSIG_ERROR_INVALID, "%s is sampled at %.15g Hz and the signal at %.15g Hz; resample one of them",
                    p->file, t->rate, input->rate);
    const int64_t values = t->count / (1 + t->is_complex);
    const int channels = values == t->columns && !t->rate ? 1 : t->columns; /* one row is a list of taps */
    return gsig_fir_create(NULL,
                           &GSIG_FIR_PARAMS(.taps = t->values, .n_taps = values / channels, .tap_channels = channels,
                                            .complex_taps = t->is_complex, .partition = p->partition),
                           input, op);
}

static gsig_status make_sos(const table *t, const file_params *p, const gsig_format *input, gsig_op **op)
{
    if (t->is_complex || t->rate || (t->columns != 6 && !(t->columns == 1 && t->count == 6)))
        return FAIL(GSIG_ERROR_INVALID, "%s has rows of %d %s; a section is 6 real numbers, b0 b1 b2 a0 a1 a2", p->file,
                    t->columns,
                    t->rate         ? "audio samples"
                    : t->is_complex ? "complex values"
                                    : "values");
    TRY(balance_sections(t->values, t->count / 6));
    return gsig_sosfilt_create(NULL, &GSIG_SOSFILT_PARAMS(.sos = t->values, .n_sections = t->count / 6), input, op);
}

static gsig_status build_fir(void *params, const gsig_format *input, gsig_op **op)
{
    table t = { 0 };
    gsig_status status = read_table(&t, ((const file_params *)params)->file);
    status = status ? status : make_fir(&t, params, input, op);
    free(t.values);
    return status;
}

static gsig_status build_sos(void *params, const gsig_format *input, gsig_op **op)
{
    table t = { 0 };
    gsig_status status = read_table(&t, ((const file_params *)params)->file);
    status = status ? status : make_sos(&t, params, input, op);
    free(t.values);
    return status;
}

static const option fir_options[] = {
    OPTION(file_params, file, .type = GSIG_OPTION_TEXT, .required = true,
           .help = "Taps as .npy or text, or an impulse response as audio; one column, or one for each channel"),
    OPTION(file_params, partition, .type = GSIG_OPTION_INT, .allows_auto = true, .min = 16, .max = GSIG_MAX_TAPS,
           .help = "Taps to a transform; a long filter on small blocks is faster with fewer"),
};

static const option sos_options[] = {
    OPTION(file_params, file, .type = GSIG_OPTION_TEXT, .required = true,
           .help = "Rows of b0 b1 b2 a0 a1 a2, as .npy or text"),
};

static const file_params defaults = { .struct_size = sizeof(file_params), .partition = GSIG_AUTO };

const op_class op_fir_file = {
    .info = { .name = "fir", .summary = "Convolve with the taps in a file; causal, and the length is kept" },
    .options = fir_options,
    .n_options = COUNT(fir_options),
    .defaults = &defaults,
    .build = build_fir,
};

const op_class op_sos_file = {
    .info = { .name = "sos", .summary = "Filter by the second-order sections in a file" },
    .options = sos_options,
    .n_options = COUNT(sos_options),
    .defaults = &defaults,
    .build = build_sos,
};
