/* filter --plot: checks the paths, then measures and draws. */
#include "verbs/filter/plot/filter_plot.h"
#include "verbs/filter/plot/measurements.h"

#include "plot/common.h"
#include "plot/signature.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40 /* the most symbolic links that the kernel follows */

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(basename(path), '.');
    return dot && !strcasecmp(dot + 1, extension);
}

/* Where a file is, or will be once it is written. */
typedef struct place {
    struct stat file; /* or of its folder, if `name` is set */
    char name[PATH_MAX];
} place;

/* A dangling link resolves to the place where its target will be created. */
static bool find_place(const char *given, place *p)
{
    p->name[0] = 0;
    if (!strcmp(given, "-"))
        return !fstat(STDOUT_FILENO, &p->file);
    if (!stat(given, &p->file))
        return true;

    char path[2 * PATH_MAX], target[PATH_MAX];
    snprintf(path, PATH_MAX, "%s%s", *given == '/' ? "" : "./", given);
    for (int links = 0; links < MAX_LINKS && strlen(path) < PATH_MAX; links++) {
        char *name = strrchr(path, '/') + 1;
        const ssize_t length = readlink(path, target, sizeof(target));
        if (length <= 0) {
            stpcpy(p->name, name);
            *name = 0;
            return !stat(path, &p->file);
        }
        *(char *)mempcpy(*target == '/' ? path : name, target, (size_t)length) = 0;
    }
    return false;
}

static bool same_place(const char *one, const char *other)
{
    place a, b;
    return find_place(one, &a) && find_place(other, &b) && a.file.st_dev == b.file.st_dev &&
           a.file.st_ino == b.file.st_ino && !strcmp(a.name, b.name);
}

static gsig_status open_picture(const char *path, const char *input, const gsig_pipeline_params *params,
                                gsig_output **output)
{
    const bool overwrite = params->overwrite || plot_is_own_picture(path);
    return gsig_output_open(
        &GSIG_OUTPUT_PARAMS(.path = path, .overwrite = overwrite, .input = input, .chain = params->chain), output);
}

gsig_status filter_plot_check(const char *input, const char *output, const gsig_pipeline_params *params,
                              const char *path)
{
    struct stat st;
    if (!has_extension(path, "png") && !has_extension(path, "svg"))
        return gsig_fail(GSIG_ERROR_INVALID, "%s: the picture of --plot must end in .png or .svg", path);
    if (!strcmp(input, "-") || (!stat(input, &st) && !S_ISREG(st.st_mode)))
        return gsig_fail(GSIG_ERROR_INVALID, "%s: --plot reads its input again, so that must be a file",
                         strcmp(input, "-") ? input : "standard input");
    if (same_place(path, input))
        return gsig_fail(GSIG_ERROR_INVALID, "%s: the picture is the same file as the input", path);
    if (same_place(path, output))
        return gsig_fail(GSIG_ERROR_INVALID, "%s: the picture is the same file as the output", path);
    if (!stat(path, &st) && S_ISFIFO(st.st_mode))
        return GSIG_OK; /* the FIFO's reader would take a trial open and close for the end of the file */

    gsig_output *trial;
    const gsig_status status = open_picture(path, input, params, &trial);
    gsig_output_close(trial);
    return status;
}

gsig_status filter_plot(const cli_common *common, gsig_context *ctx, const gsig_pipeline_params *params,
                        const char *input, const char *path)
{
    filter_picture *picture = calloc(1, sizeof(*picture));
    if (!picture)
        return plot_fail_memory();
    picture->title = basename(input);
    picture->chain = params->chain;
    picture->zero_phase = params->zero_phase;
    gsig_source_params reading = cli_source_params(common, input);
    reading.rate_optional = true;

    gsig_output *output;
    gsig_status status = open_picture(path, input, params, &output);
    if (!status)
        status = filter_picture_measure(picture, ctx, params, reading);
    if (!status && picture->channels > picture->rows)
        cli_warn("%s: it shows the first %d of %s%" PRId64 " channels", path, picture->rows,
                 picture->uncounted ? "over " : "", picture->channels);
    if (!status)
        status = filter_picture_write(picture, has_extension(path, "svg"), output);
    if (!status)
        status = gsig_output_commit(output);
    gsig_output_close(output);
    free(picture);
    return status;
}
