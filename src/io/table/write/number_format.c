#include "io/table/write/number_format.h"

#include "core/backend.h"
#include "io/table/text/number.h"

#include <math.h>
#include <stdlib.h>

#define MOST_ALONE  65536 /* numbers; a table that ends sooner starts no threads */
#define MAX_THREADS 4     /* with more threads, assembling the rows becomes the bottleneck */
#define SHARE       512

typedef struct spelling_job {
    const double *values;
    spelling *spellings;
    char mark;
} spelling_job;

static void spell_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const spelling_job *job = arguments;
    for (int64_t i = begin; i < end; i++) {
        spelling *s = &job->spellings[i];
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
    s->spellings = s->spellings ? s->spellings : malloc(NUMBER_FORMAT_BATCH * sizeof(spelling));
    if (!s->pool || !s->spellings)
        return fail_memory();
    s->spelt += count;
    thread_pool_run(s->pool, spell_task, &(spelling_job){ values, s->spellings, mark }, count,
                    s->spelt > MOST_ALONE ? SHARE : count);
    return GSIG_OK;
}

void number_format_free(number_format *s)
{
    thread_pool_destroy(s->pool);
    free(s->spellings);
}
