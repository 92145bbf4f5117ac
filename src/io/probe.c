/* Choosing an input's format by the scores of all the probes. */
#include "io/formats.h"

static probe_score find_best(probe_data *p, probe_score limit, const file_format **found)
{
    probe_score best = PROBE_NO;
    *found = NULL;
    for (const file_format *f = file_formats; f->name && !p->status; f++) {
        const probe_score score = f->probe(p);
        if (score > best && score < limit) {
            best = score;
            *found = f;
        }
    }
    return best;
}

gsig_status format_probe(input *in, const gsig_source_params *params, probe_score *score, const file_format **found)
{
    /* A live pipe may be slow, so its head is read in steps: for a name, for a signature, and for anything else. */
    static const size_t sizes[] = { 1, 32, PROBE_SIZE };
    probe_data p = { .params = params, .input = in };
    probe_score best = PROBE_NO;
    for (int i = input_is_pipe(in) ? 0 : COUNT(sizes) - 1; i < COUNT(sizes) && best < PROBE_SIGNATURE; i++) {
        in->position = 0;
        TRY(input_read(in, p.head, sizes[i], &p.size));
        if (!p.size)
            return FAIL(GSIG_ERROR_DATA, "%s: the input is empty", in->name);
        best = find_best(&p, *score, found);
        TRY(p.status);
    }
    in->position = 0;
    *score = best;
    return GSIG_OK;
}
