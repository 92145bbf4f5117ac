/* The command's messages: errors, warnings, progress and the paths that it wrote. */
#include "cli.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PROGRESS_PERIOD 0.2 /* seconds; a shorter job shows none */
#define BAR_WIDTH       24

/* A mistake in a chain ends with two more lines: the chain's text, and a caret. Returns the line end before them, or
 * else the end of the message. */
static const char *find_excerpt(const char *message)
{
    const char *caret = strrchr(message, '\n');
    const bool has_caret = caret && !strcmp(caret + 1 + strspn(caret + 1, " "), "^");
    const char *excerpt = has_caret ? memrchr(message, '\n', (size_t)(caret - message)) : NULL;
    return excerpt ? excerpt : message + strlen(message);
}

static void print_line(const char *kind, const char *format, va_list args)
{
    char message[4 * PATH_MAX];
    vsnprintf(message, sizeof(message), format, args);
    const char *line = find_excerpt(message);
    cli_printf(stderr, "gpusig: %s%.*s\n", kind, (int)(line - message), message);
    for (int length; *line++; line += length) {
        length = (int)strcspn(line, "\n");
        cli_printf(stderr, "%.*s\n", length, line);
    }
}

cli_exit cli_error(cli_exit code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_line("", format, args);
    va_end(args);
    return code;
}

void cli_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_line("warning: ", format, args);
    va_end(args);
}

bool cli_is_stdout(const char *path)
{
    struct stat named, standard;
    return !strcmp(path, "-") || (!stat(path, &named) && !fstat(STDOUT_FILENO, &standard) &&
                                  named.st_dev == standard.st_dev && named.st_ino == standard.st_ino);
}

void cli_announce(const cli_common *common, const char *path)
{
    if (common->quiet || cli_is_stdout(path))
        return;
    cli_printf(stdout, "%s", path);
    putchar(common->print0 ? 0 : '\n');
    fflush(stdout);
}

cli_exit cli_report(gsig_status status)
{
    if (!status)
        return CLI_DONE;
    const cli_exit code = status == GSIG_ERROR_INVALID     ? CLI_USAGE
                          : status == GSIG_ERROR_NO_DEVICE ? CLI_NO_GPU
                          : status == GSIG_ERROR_CANCELLED ? CLI_INTERRUPTED
                                                           : CLI_FAILED;
    return cli_error(code, "%s", gsig_last_error());
}

cli_exit cli_plan_batch(const gsig_batch_params *params, gsig_batch **batch)
{
    gsig_status status = gsig_batch_create(params, batch);
    if (!status)
        status = gsig_batch_plan(*batch);
    if (!status)
        return CLI_DONE;
    for (int i = 0; *batch && gsig_batch_collision(*batch, i); i++)
        cli_error(CLI_USAGE, "%s", gsig_batch_collision(*batch, i));
    const cli_exit code = cli_report(status);
    gsig_batch_destroy(*batch);
    *batch = NULL;
    return code;
}

cli_exit cli_batch_exit(const gsig_batch_stats *stats)
{
    if (!stats->failed)
        return CLI_DONE;
    return stats->done || stats->skipped ? CLI_PARTLY_FAILED : CLI_FAILED;
}

void cli_print_stats(const char *name, double rate, double seconds, const gsig_context *ctx, double startup,
                     const gsig_pipeline_stats *s)
{
    const gsig_device_info *device = gsig_context_device(ctx);
    cli_printf(stderr, "%s: %" PRId64 " frames in %.1f ms", name, s->frames_in, 1e3 * seconds);
    if (rate > 0)
        fprintf(stderr, ", %.0fx real time", (double)s->frames_in / rate / seconds);
    fprintf(stderr, "\n  device    %s (%s), started in %.1f ms\n", device->kind == GSIG_DEVICE_GPU ? "gpu" : "cpu",
            device->name, 1e3 * startup);
    fprintf(stderr, "  pipeline  %.1f ms; busy: read %.1f, upload %.1f, compute %.1f, download %.1f, write %.1f\n",
            1e3 * s->seconds, 1e3 * s->read, 1e3 * s->upload, 1e3 * s->compute, 1e3 * s->download, 1e3 * s->write);
}

double cli_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

cli_progress cli_progress_begin(const cli_common *common, const char *label, int64_t total, double rate)
{
    const double now = cli_now();
    return (cli_progress){ .label = label,
                           .total = total,
                           .rate = rate,
                           .enabled = !common->quiet && isatty(STDERR_FILENO),
                           .began = now,
                           .due = now + PROGRESS_PERIOD };
}

static void print_clock(double seconds)
{
    seconds = ceil(seconds);
    fprintf(stderr, "%.0f:%02.0f", floor(seconds / 60), fmod(seconds, 60));
}

void cli_progress_update(cli_progress *progress, int64_t frames)
{
    const double now = cli_now(), spent = now - progress->began, done = (double)frames;
    if (!progress->enabled || now < progress->due || !frames)
        return;
    progress->due = now + PROGRESS_PERIOD;
    progress->shown = true;

    const bool bounded = frames <= progress->total;
    fputc('\r', stderr);
    cli_printf(stderr, "%.40s  ", progress->label);
    if (bounded)
        fprintf(stderr, "%3.0f%%", 100 * done / (double)progress->total);
    else if (progress->rate > 0)
        print_clock(done / progress->rate);
    else
        fprintf(stderr, "%" PRId64 " frames", frames);
    if (progress->rate > 0)
        fprintf(stderr, "  %.0fx real time", done / progress->rate / spent);
    if (bounded) {
        fputs("  ", stderr);
        print_clock(spent * ((double)progress->total - done) / done);
        fputs(" left", stderr);
    }
    fputs("\033[K", stderr);
}

void cli_progress_bar(cli_progress *progress, double share, int64_t files)
{
    const double now = cli_now(), spent = now - progress->began;
    const bool wiped = !progress->shown && spent > PROGRESS_PERIOD; /* a message erased the bar, so redraw it at once */
    if (!progress->enabled || (now < progress->due && !wiped))
        return;
    progress->due = now + PROGRESS_PERIOD;
    progress->shown = true;

    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i + 1 <= share * BAR_WIDTH ? '#' : '-';
    fprintf(stderr, "\r[%s] %3.0f%%  %" PRId64 "/%" PRId64 " files  %.1f/s", bar, floor(100 * share), files,
            progress->total, (double)files / spent);
    if (share > 0) {
        fputs("  ", stderr);
        print_clock(spent * fmax(1 - share, 0) / share);
        fputs(" left", stderr);
    }
    fputs("\033[K", stderr);
}

void cli_progress_end(cli_progress *progress)
{
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = false;
}
