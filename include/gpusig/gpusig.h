/* All of gpusig's public API. */
#ifndef GPUSIG_GPUSIG_H
#define GPUSIG_GPUSIG_H

#include <gpusig/api.h>
#include <gpusig/array.h>
#include <gpusig/array_arrange.h>
#include <gpusig/array_create.h>
#include <gpusig/array_exchange.h>
#include <gpusig/array_fft.h>
#include <gpusig/array_file.h>
#include <gpusig/array_kernel.h>
#include <gpusig/array_linalg.h>
#include <gpusig/array_math.h>
#include <gpusig/array_reduce.h>
#include <gpusig/cepstrum.h>
#include <gpusig/chain.h>
#include <gpusig/colormap.h>
#include <gpusig/context.h>
#include <gpusig/czt.h>
#include <gpusig/design.h>
#include <gpusig/design_analysis.h>
#include <gpusig/design_convert.h>
#include <gpusig/design_fir.h>
#include <gpusig/design_iir.h>
#include <gpusig/fir.h>
#include <gpusig/format.h>
#include <gpusig/gaps.h>
#include <gpusig/iir.h>
#include <gpusig/image.h>
#include <gpusig/op.h>
#include <gpusig/output.h>
#include <gpusig/pad.h>
#include <gpusig/pipeline.h>
#include <gpusig/radar.h>
#include <gpusig/resample.h>
#include <gpusig/sink.h>
#include <gpusig/sonogram.h>
#include <gpusig/source.h>
#include <gpusig/spectrogram.h>
#include <gpusig/status.h>
#include <gpusig/transcode.h>
#include <gpusig/video.h>
#include <gpusig/video_source.h>
#include <gpusig/wavelet.h>
#include <gpusig/window.h>

#endif
