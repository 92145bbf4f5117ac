#include "pipeline/chain/output.h"
#include "pipeline/chain/stages.h"

gsig_status chain_open_output(const gsig_parsed_chain *chain, const gsig_output_params *params, live_input *live,
                              gsig_output **output)
{
    processing done = { 0 };
    *output = NULL;
    gsig_status status = chain ? chain_processing(chain, &done) : GSIG_OK;
    status = status ? status : output_open(params, &done, live, output);
    processing_free(&done);
    return status;
}

gsig_status gsig_output_open(const gsig_output_params *params, gsig_output **output)
{
    gsig_output_params p = GSIG_OUTPUT_PARAMS();
    gsig_parsed_chain *chain = NULL;
    *output = NULL;
    TRY(params_import(&p, params, "gsig_output_params"));
    if (p.chain)
        TRY(gsig_chain_parse(p.chain, &chain));
    const gsig_status status = chain_open_output(chain, &p, NULL, output);
    gsig_parsed_chain_destroy(chain);
    return status;
}
