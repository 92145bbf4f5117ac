/* What the verbs share: flag tables, messages, exit codes and progress. */
#ifndef TOOLS_CLI_H
#define TOOLS_CLI_H

#include "escape.h"
#include "util/common.h"

#include <gpusig/gpusig.h>

#include <stdio.h>

typedef enum cli_exit {
    CLI_DONE = 0,
    CLI_FAILED = 1, /* input or output */
    CLI_USAGE = 2,
    CLI_PARTLY_FAILED = 3,
    CLI_NO_GPU = 4,
    CLI_INTERRUPTED = 130,
} cli_exit;

typedef enum cli_type {
    CLI_SWITCH, /* bool */
    CLI_TEXT,   /* const char * */
    CLI_INT,    /* int64_t, from min to max */
    CLI_REAL,   /* double, from min to max */
    CLI_HZ,     /* the same, with k, M or G */
    CLI_TIME,   /* the same, in seconds, from 90, 1:30, 1:02:03.5 or 250ms */
    CLI_CHOICE, /* int, the index into choices */
} cli_type;

typedef struct cli_flag {
    const char *name; /* without the dashes */
    char letter;      /* or 0 */
    cli_type type;
    size_t offset;     /* of the field in the verb's arguments, in bytes */
    const char *value; /* the value's name in --help, such as "HZ"; a CLI_CHOICE lists its choices */
    const char *help;
    double min, max;
    const char *const *choices;      /* ended by NULL */
    const char *(*names)(int index); /* shell completions for a CLI_TEXT; NULL past the last */
} cli_flag;

typedef struct cli_flag_table {
    const cli_flag *flags;
    int count;
} cli_flag_table;

/* The flags that most verbs share, and those of the verbs that read recordings. */
extern const cli_flag_table cli_common_flags, cli_reading_flags;

/* Returns the name of a flag's value in --help, which may be written to `text`. It is empty for a switch. */
const char *cli_value_name(const cli_flag *flag, char *text, size_t size);

/* The values of the common flags, and the operands. */
typedef struct cli_common {
    const char *device;
    double rate; /* GSIG_AUTO unless given */
    bool stats, quiet, print0;
    gsig_source_params source; /* from the flags of a verb that reads recordings; see cli_source_params() */
    bool regrid;
    char **operands;
    int n_operands;
} cli_common;

typedef struct cli_verb {
    const char *name;
    const char *operands; /* for the usage line, such as "IN... [-o OUT]" */
    const char *summary;
    const char *examples; /* lines for --help */
    int min_operands, max_operands;
    bool reads;  /* it reads recordings, so it takes the reading flags */
    bool images; /* its CHAIN works on images */
    bool cpu_only;
    const char *lacks; /* the common flags that it does not take, such as "rate stats"; or NULL */
    const cli_flag *flags;
    int n_flags;
    const void *defaults; /* the verb's arguments before any flag is read */
    size_t size;
    cli_exit (*run)(const cli_common *common, const void *arguments);
} cli_verb;

/* The common flags that the verb takes, from 0; NULL past the last. */
const cli_flag *cli_common_flag_of(const cli_verb *verb, int index);

extern const cli_verb verb_devices, verb_filter, verb_generate, verb_info, verb_ops, verb_psd, verb_response,
    verb_spectrogram, verb_video;

extern const cli_verb *const cli_verbs[]; /* ended by NULL */
extern const char cli_summary[], cli_examples[];

/* Parses the words after the verb's name, which end with NULL, and runs the verb. */
cli_exit cli_run_verb(const cli_verb *verb, char **words);

/* The parameters for opening `path`, from the reading flags. */
gsig_source_params cli_source_params(const cli_common *common, const char *path);

/* Parses a time as CLI_TIME does. */
bool cli_parse_time(const char *text, double *seconds);

/* Parses the value of --freq, LO:HI. An end that is omitted keeps its value. */
gsig_status cli_parse_band(const char *text, double *lo, double *hi);

/* If *type is GSIG_AUTO, makes it the index of the path's extension in `types`, which NULL ends; or `usual`, if there
 * is no path or no extension. */
gsig_status cli_output_type(const char *path, const char *const *types, int usual, int *type);

/* NAME.VERB.TYPE in the current folder, for the caller to free; NULL if memory ran out. */
char *cli_output_name(const char *input, const char *verb, const char *type);

/* These print a line on standard error. A warning is printed even with --quiet. */
cli_exit cli_error(cli_exit code, const char *format, ...) __attribute__((format(printf, 2, 3)));
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether the path is "-", or another name for standard output. */
bool cli_is_stdout(const char *path);

/* Prints an output's path on standard output, unless the output itself goes there. */
void cli_announce(const cli_common *common, const char *path);

static inline void cli_warn_about(const gsig_source *source)
{
    for (int i = 0; gsig_source_warning(source, i); i++)
        cli_warn("%s", gsig_source_warning(source, i));
}

/* Prints the library's message if `status` is a failure, and gives its exit code. */
cli_exit cli_report(gsig_status status);

/* Creates and plans a batch. If that fails, it prints why, and `*batch` is NULL. */
cli_exit cli_plan_batch(const gsig_batch_params *params, gsig_batch **batch);

/* The exit code of a batch that ran to its end. */
cli_exit cli_batch_exit(const gsig_batch_stats *stats);

/* A progress line on standard error. It shows only on a terminal, and not for a short job. */
typedef struct cli_progress {
    const char *label;
    int64_t total; /* frames, or GSIG_UNKNOWN */
    double rate;   /* 0 if the input has no rate */
    bool enabled, shown;
    double began, due;
} cli_progress;

cli_progress cli_progress_begin(const cli_common *common, const char *label, int64_t total, double rate);
void cli_progress_update(cli_progress *progress, int64_t frames);
void cli_progress_end(cli_progress *progress);

/* Shows the progress as a bar, for a job of many files. `share` is the part done, from 0 to 1. */
void cli_progress_bar(cli_progress *progress, double share, int64_t files);

/* Reads one value, with PCM scaled to ±1. A complex sample counts as two values. */
static inline double cli_value_at(const void *data, gsig_dtype dtype, int64_t index)
{
    switch (dtype) {
    case GSIG_INT16:
        return ((const int16_t *)data)[index] / 0x1p15;
    case GSIG_INT32:
        return ((const int32_t *)data)[index] / 0x1p31;
    case GSIG_FLOAT32:
    case GSIG_COMPLEX64:
        return ((const float *)data)[index];
    default:
        return ((const double *)data)[index];
    }
}

/* Prints --stats for a job of `seconds`, of which `startup` went to starting the device. `rate` is 0 if the input has
 * none. */
void cli_print_stats(const char *name, double rate, double seconds, const gsig_context *ctx, double startup,
                     const gsig_pipeline_stats *stats);

/* From now on, SIGINT, SIGTERM and SIGHUP discard unfinished outputs and end the process. */
void cli_catch_signals(void);

/* From now on, a first SIGINT, SIGTERM or SIGHUP is only recorded, so that the verb can stop cleanly. A second signal
 * ends the process. Any thread may ask for the signal's number, which is 0 until a signal arrives. */
void cli_defer_signals(void);
int cli_deferred_signal(void);

/* From now on, a first signal ends the pipe, device or URL that is being read, and the verb finishes its output. */
void cli_drain_on_signal(void);

/* Seconds on a steady clock. */
double cli_now(void);

#endif
