#include "pipeline/stream/gaps/interpolate.h"

#include "kernels/queue.h"

#include <stdlib.h>

gsig_status interpolator_init(interpolator *p, const gsig_format *format, const char *name)
{
    *p = (interpolator){ .format = *format, .waiting.file.name = name };
    p->current = calloc((size_t)format->channels, sizeof(*p->current));
    return p->current ? GSIG_OK : fail_memory();
}

void interpolator_free(interpolator *p)
{
    spill_queue_free(&p->waiting);
    free(p->current);
}

void interpolator_reset(interpolator *p)
{
    p->waiting.begin = p->waiting.end;
    p->position = p->busy_until = 0;
    memset(p->current, 0, (size_t)p->format.channels * sizeof(*p->current));
}

bool interpolator_skip(interpolator *p, int64_t frames)
{
    const bool idle = p->busy_until <= p->position && p->waiting.begin == p->waiting.end;
    p->position += idle ? frames : 0;
    return idle;
}

static void draw(const interpolator *p, const gap_span *s, gsig_block *block)
{
    const int parts = 1 + dtype_is_complex(p->format.dtype);
    const int64_t end = MIN(s->end, p->position + block->frames);
    for (int64_t frame = MAX(s->begin, p->position); frame < end; frame++) {
        const double t = (double)(frame - s->begin + 1) / (double)(s->end - s->begin + 1);
        const int64_t index = ((frame - p->position) * p->format.channels + s->channel) * parts;
        for (int part = 0; part < parts; part++) {
            /* Weights both ends, since their difference could overflow. */
            const double a = s->before[part], b = s->after[part], value = a == b ? a : (1 - t) * a + t * b;
            if (dtype_is_double(p->format.dtype))
                ((double *)block->data)[index + part] = value;
            else
                ((float *)block->data)[index + part] = (float)value;
        }
    }
}

gsig_status interpolator_apply(interpolator *p, gsig_block *block, gap_span_fn begun, void *user)
{
    for (int c = 0; p->busy_until > p->position && c < p->format.channels; c++)
        draw(p, &p->current[c], block);

    for (gap_span s; block->frames && p->waiting.begin < p->waiting.end; p->waiting.begin += sizeof(s)) {
        TRY(spill_queue_peek(&p->waiting, &s, sizeof(s)));
        if (s.begin >= p->position + block->frames)
            break;
        s.end = MAX(s.end, p->position + 1); /* a span that comes late must still show */
        draw(p, &s, block);
        p->current[s.channel] = s;
        p->busy_until = MAX(p->busy_until, s.end);
        if (begun)
            TRY(begun(user, &s));
    }
    p->position += block->frames;
    return GSIG_OK;
}
