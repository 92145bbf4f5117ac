/* The verb `filter` inside another program, which brings its own scheduler and gets text back in place of printing.
 * The Python package is that program. This is not part of the library's API. */
#ifndef TOOLS_HOSTED_H
#define TOOLS_HOSTED_H

#include <gpusig/gpusig.h>

/* One command line. One thread at a time, but for hosted_cancel(). */
typedef struct hosted hosted;

typedef struct hosted_text {
    char *data;
    size_t size;
} hosted_text;

/* NULL if memory ran out. */
hosted *hosted_create(void);
void hosted_destroy(hosted *h);

/* Of the last call, whether or not it failed: its result, and its errors and warnings, each ended by a NUL. */
const hosted_text *hosted_result(const hosted *h);
const hosted_text *hosted_messages(const hosted *h);

/* Comes first. The words are those after the verb's name, each ended by a NUL. */
gsig_status hosted_read(hosted *h, const char *words, size_t size);

/* With -o: makes the output. */
gsig_status hosted_convert(hosted *h);
void hosted_cancel(hosted *h);

/* ---- With --out-dir, in the process that leads the batch. It needs the files, but no GPU. ---- */

/* Refuses what can be refused, and writes nothing. The result is the workers' device; if that is "auto", `*work` is
 * what a worker is to choose by. */
gsig_status hosted_plan(hosted *h, size_t *n_tasks, double *work);

/* Makes the out-dir and opens the report. The device is "cpu" or "gpu:N". */
gsig_status hosted_begin(hosted *h, const char *device);

/* The result is all that a worker needs to know of the task, or empty if it needs no worker. */
gsig_status hosted_ticket(hosted *h, size_t index);

/* The result is the report's line for a task that has none from a worker. If it needed one, it has failed with `error`,
 * or was stopped if that is NULL. */
gsig_status hosted_settle(hosted *h, size_t index, const char *error);

/* Adds a line to the report, if there is one. */
gsig_status hosted_report(hosted *h, const char *line);

/* ---- In a worker, which reads the leader's words with its device and without its inputs. ---- */

/* Does one task, even one that a worker that was lost had begun or finished. The result is its line of the report.
 * It fails only if the batch should stop, and may then have no line. `gpu` is NULL for the CPU. */
gsig_status hosted_work(hosted *h, const char *ticket, size_t size, gsig_context *gpu);

#endif
