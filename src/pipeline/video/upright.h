/* The stages that come between a decoder and a user's chain. */
#ifndef PIPELINE_VIDEO_UPRIGHT_H
#define PIPELINE_VIDEO_UPRIGHT_H

#include "io/ffmpeg/seam_video.h"

#include <gpusig/chain.h>

/* A new chain that repacks `given` pixels as `wanted` and turns them upright. The caller destroys it, even on failure.
 */
gsig_status upright_chain(gsig_pixels given, gsig_pixels wanted, orientation o, gsig_parsed_chain **chain);

#endif
