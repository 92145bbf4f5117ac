#include "pipeline/chain/survey.h"

#include "core/file.h"
#include "pipeline/chain/parse.h"
#include "pipeline/chain/registry.h"
#include "signal/radio/radio.h"
#include "signal/smooth/operators.h"

#include <gpusig/smoothing.h>

#include <math.h>

/* Filters, gains, shifts and magnitudes keep the input's unit. */
static void survey_unit(const chain_stage *stage, chain_survey *survey)
{
    survey->loses_unit |= stage->class == &op_fm_demod || stage->class->info.output == GSIG_MEDIA_SPECTRA;
    if (stage->class != &op_savgol)
        return;
    const gsig_savgol_params *p = stage->params;
    if (isnan(p->delta))
        survey->derivative = (int)MIN(survey->derivative + p->deriv, GSIG_MAX_NEIGHBOURS);
    else
        survey->loses_unit |= p->deriv > 0; /* nothing says what the step is measured in */
}

static void survey_stage(const chain_stage *stage, const struct stat *file, chain_survey *survey)
{
    const op_class *class = stage->class;
    bool timed = class->info.output == GSIG_MEDIA_SPECTRA; /* a density is per hertz */
    timed |= class == &op_deemphasis;
    for (int i = 0; i < class->n_options; i++) {
        const option *opt = &class->options[i];
        timed |= opt->info.type == GSIG_OPTION_HZ;
        if (file && opt->info.type == GSIG_OPTION_TEXT)
            survey->reads_file |= file_is_at(file, option_text(opt, stage->params));
    }
    if (timed && !survey->needs_rate)
        survey->needs_rate = class->info.name;
    if ((class == &op_am_demod || class == &op_fm_demod) && !survey->demodulator)
        survey->demodulator = class->info.name;
    survey_unit(stage, survey);
    survey->only_copies &= class == &op_copy;
    if (!strcmp(class->info.name, "shift"))
        survey->shift += *(const double *)((const char *)stage->params + class->options[0].offset);
}

gsig_status survey_chain(const char *text, const struct stat *file, chain_survey *survey)
{
    chain_text chain;
    const gsig_status status = chain_text_parse(&chain, text);
    *survey = (chain_survey){ .only_copies = true };
    for (int i = 0; !status && i < chain.count; i++)
        survey_stage(&chain.stages[i], file, survey);
    chain_text_free(&chain);
    return status;
}
