/* The state of a gsig_output, shared by output.c and output_commit.c. */
#ifndef IO_SINK_OUTPUT_STATE_H
#define IO_SINK_OUTPUT_STATE_H

#include "core/file.h"
#include "io/sink/output.h"

#include <limits.h>

struct gsig_output {
    char *name;
    char *input; /* as in the params */
    processing processing;
    gsig_output *companion;
    const gsig_output *principal; /* the output whose companion this is, or NULL */
    int fd;
    int pipe;       /* while fd is a spool: the descriptor that finally gets its bytes; else -1 */
    int64_t origin; /* fd's offset of the first byte, or -1 if it cannot seek */
    int64_t size;
    bool overwrite, replaces, failed, committed;
    const atomic_bool *cancelled; /* or NULL */

    /* For a file that is to be put in place; `target` is empty if the output is written directly. */
    char folder[PATH_MAX], target[PATH_MAX];
    char fd_path[32]; /* by which a nameless file is linked */
    temp_name temp;
    live_input *live; /* NULL unless the input is live */
    char *partial;    /* the file's path until it is committed, if the input is live */
    bool keep_partial;
};

static inline gsig_status fail_exists(const gsig_output *o)
{
    return FAIL_ERRNO(GSIG_ERROR_IO, EEXIST, "%s: the file exists; give `overwrite` to replace it", o->name);
}

static inline gsig_status check_open(const gsig_output *o)
{
    if (o->committed)
        return FAIL(GSIG_ERROR_INVALID, "%s: the output is already committed", o->name);
    if (o->cancelled && *o->cancelled)
        return FAIL(GSIG_ERROR_CANCELLED, "cancelled");
    return o->failed ? FAIL(GSIG_ERROR_IO, "%s: an earlier write failed", o->name) : GSIG_OK;
}

#endif
