/* filter --plot: checks the paths, taps the pipeline, and draws. */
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

struct filter_plot {
    const char *path, *input;
    bool overwrite;
    plot_recorder *recorder;
    gsig_tap tap;
    filter_picture picture;
};

static gsig_status open_picture(const filter_plot *plot, gsig_output **output)
{
    const bool overwrite = plot->overwrite || plot_is_own_picture(plot->path);
    return gsig_output_open(&GSIG_OUTPUT_PARAMS(.path = plot->path, .overwrite = overwrite, .input = plot->input,
                                                .chain = plot->picture.chain),
                            output);
}

static gsig_status check_path(const filter_plot *plot, const char *output)
{
    const char *path = plot->path;
    struct stat st;
    if (!has_extension(path, "png") && !has_extension(path, "svg"))
        return gsig_fail(GSIG_ERROR_INVALID, "%s: the picture of --plot must end in .png or .svg", path);
    if (same_place(path, strcmp(plot->input, "-") ? plot->input : "/dev/stdin"))
        return gsig_fail(GSIG_ERROR_INVALID, "%s: the picture is the same file as the input", path);
    if (same_place(path, output))
        return gsig_fail(GSIG_ERROR_INVALID, "%s: the picture is the same file as the output", path);
    if (!stat(path, &st) && S_ISFIFO(st.st_mode))
        return GSIG_OK; /* the FIFO's reader would take a trial open and close for the end of the file */

    gsig_output *trial;
    const gsig_status status = open_picture(plot, &trial);
    gsig_output_close(trial);
    return status;
}

gsig_status filter_plot_create(const char *path, gsig_pipeline_params *params, filter_plot **created)
{
    filter_plot *plot = *created = calloc(1, sizeof(*plot));
    if (!plot)
        return plot_fail_memory();
    plot->path = path;
    plot->input = params->input;
    plot->overwrite = params->overwrite;
    plot->picture.title = strcmp(params->input, "-") ? basename(params->input) : "standard input";
    plot->picture.chain = params->chain;
    plot->picture.zero_phase = params->zero_phase;
    TRY(check_path(plot, params->output));
    params->tap = &plot->tap;
    return plot_recorder_create(&plot->picture, &plot->recorder, &plot->tap);
}

void filter_plot_destroy(filter_plot *plot)
{
    if (plot)
        plot_recorder_destroy(plot->recorder);
    free(plot);
}

gsig_status filter_plot_write(filter_plot *plot)
{
    filter_picture *picture = &plot->picture;
    if (picture->channels > picture->rows)
        cli_warn("%s: it shows the first %d of %" PRId64 " channels", plot->path, picture->rows, picture->channels);
    gsig_output *output;
    gsig_status status = open_picture(plot, &output);
    status = status ? status : filter_picture_write(picture, has_extension(plot->path, "svg"), output);
    status = status ? status : gsig_output_commit(output);
    gsig_output_close(output);
    return status;
}
