#include "pipeline/io/table/speller.h"

#include "core/backend.h"
#include "pipeline/io/table/number.h"

#include <math.h>
#include <stdlib.h>

#define MOST_ALONE  65536 /* numbers; a table that ends sooner starts no threads */
#define MAX_THREADS 4     /* with more, putting the rows together takes the longer */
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

gsig_status speller_spell(speller *s, const double *values, int64_t count, char mark)
{
    if (!s->crew) {
        const gsig_device_info *host;
        TRY(backend_cpu.describe(0, &host));
        s->crew = crew_create(MIN(host->processors, MAX_THREADS));
    }
    s->spellings = s->spellings ? s->spellings : malloc(SPELLER_BATCH * sizeof(spelling));
    if (!s->crew || !s->spellings)
        return fail_memory();
    s->spelt += count;
    crew_run(s->crew, spell_task, &(spelling_job){ values, s->spellings, mark }, count,
             s->spelt > MOST_ALONE ? SHARE : count);
    return GSIG_OK;
}

void speller_free(speller *s)
{
    crew_destroy(s->crew);
    free(s->spellings);
}
