/* Writes a spectrum as CSV or .npy. */
#include "util/text_stream.h"
#include "verbs/psd/psd.h"

#include <stdlib.h>
#include <string.h>

#define FLUSH_BYTES 65536

/* Prints a name in quotes, with a leading apostrophe if a spreadsheet would take it for a formula. */
static void print_name(FILE *to, const char *name)
{
    fputs(strchr("=+-@\t\r", *name) ? ",\"'" : ",\"", to);
    for (; *name; name++) {
        if (*name == '"')
            fputc('"', to);
        fputc(*name, to);
    }
    fputc('"', to);
}

static void print_names(const psd_spectrum *s, FILE *to)
{
    fputs("frequency_hz", to);
    for (int c = 0; c < s->channels; c++) {
        const char *name = gsig_source_channel(s->source, c)->name;
        if (*name)
            print_name(to, name);
        else
            fprintf(to, ",channel_%d", s->first_channel + c);
    }
    fputc('\n', to);
}

static void print_row(const psd_spectrum *s, int64_t bin, FILE *to)
{
    fprintf(to, "%.15g", psd_hz(s, bin));
    for (int c = 0; c < s->channels; c++)
        fprintf(to, ",%.*g", s->dtype == GSIG_FLOAT32 ? 9 : 17, psd_level(s, c, bin));
    fputc('\n', to);
}

gsig_status psd_write_csv(const psd_spectrum *s, gsig_output *output)
{
    char *text = NULL;
    size_t size = 0;
    FILE *buffer = text_stream_open(&text, &size);
    if (!buffer)
        return fail_memory();

    gsig_status status = GSIG_OK;
    print_names(s, buffer);
    for (int64_t bin = 0; !status && bin < s->bins; bin++) {
        print_row(s, bin, buffer);
        if (fflush(buffer) || ferror(buffer)) {
            status = fail_memory();
        } else if (size >= FLUSH_BYTES || bin == s->bins - 1) {
            status = gsig_output_write(output, text, size);
            size = 0;
        }
    }
    fclose(buffer);
    free(text);
    return status;
}

gsig_status psd_save_npy(const psd_spectrum *s, gsig_context *ctx, const char *path)
{
    gsig_array *wide = NULL, *levels = NULL;
    gsig_status status =
        gsig_array_from_host(ctx, GSIG_FLOAT64, 2, (int64_t[]){ s->channels, s->bins }, s->levels, &wide);
    status = status ? status : gsig_array_astype(wide, s->dtype, &levels);
    status = status ? status : gsig_array_save(levels, path);
    gsig_array_destroy(levels);
    gsig_array_destroy(wide);
    return status;
}
