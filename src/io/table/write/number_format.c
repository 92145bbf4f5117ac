#include "io/table/write/number_format.h"

#include "core/backend.h"
#include "io/table/text/number.h"

#include <math.h>
#include <stdlib.h>

#define MOST_ALONE  65536 /* numbers; a table that ends sooner starts no threads */
#define MAX_THREADS 4     /* with more threads, assembling the rows becomes the bottleneck */
#define SHARE       512

typedef struct format_job {
    const double *values;
    number_text *texts;
    char mark;
} format_job;

static void format_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const format_job *job = arguments;
    for (int64_t i = begin; i < end; i++) {
        number_text *s = &job->texts[i];
        s->size = isnan(job->values[i]) ? 0 : (uint8_t)(number_write(s->text, job->values[i], job->mark) - s->text);
    }
}

gsig_status number_format_batch(number_format *s, const double *values, int64_t count, char mark)
{
    if (!s->pool) {
        const gsig_device_info *host;
        TRY(backend_cpu.describe(0, &host));
        s->pool = thread_pool_create(MIN(host->processors, MAX_THREADS));
    }
    s->texts = s->texts ? s->texts : malloc(NUMBER_FORMAT_BATCH * sizeof(number_text));
    if (!s->pool || !s->texts)
        return fail_memory();
    s->formatted += count;
    thread_pool_run(s->pool, format_task, &(format_job){ values, s->texts, mark }, count,
                    s->formatted > MOST_ALONE ? SHARE : count);
    return GSIG_OK;
}

void number_format_free(number_format *s)
{
    thread_pool_destroy(s->pool);
    free(s->texts);
}
