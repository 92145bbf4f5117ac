/* What the files behind hosted.h share. */
#ifndef TOOLS_HOSTED_PARTS_H
#define TOOLS_HOSTED_PARTS_H

#include "batch/tally.h"
#include "hosted/hosted.h"
#include "verbs/filter/flags.h"

#include <locale.h>
#include <pthread.h>

struct hosted {
    char *text, **words; /* which point into the text */
    cli_common common;
    filter_arguments arguments;
    gsig_pipeline_params params;
    batch_plan plan;
    tally tally;

    pthread_mutex_t lock; /* over the next two */
    bool cancelled;
    gsig_pipeline *running;

    hosted_text result, messages;
    FILE *to_result, *to_messages; /* during a call */
    locale_t plain, callers;
};

/* Around each call: they gather its text, and have numbers read and written as the command does, whatever the host's
 * locale. Leave whatever came of entering; it passes on `status`. */
gsig_status hosted_enter(hosted *h);
gsig_status hosted_leave(hosted *h, gsig_status status);

#define HOSTED_CALL(h, call) hosted_leave(h, hosted_enter(h) ? GSIG_ERROR_MEMORY : (call))

#endif
