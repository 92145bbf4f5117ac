/* The two matrices of a mel analysis, designed in double and stored as the kernels read them. */
#ifndef SIGNAL_MEL_BANK_H
#define SIGNAL_MEL_BANK_H

#include "core/context.h"
#include "kernels/spectral/mel.h"

#include <gpusig/mel.h>

/* It starts as zeros, and is to be destroyed however far it got. */
typedef struct mel_bank {
    mel_matrix matrix; /* its pointers are the device's, once uploaded */
    mel_strips strips; /* in its place, once packed */
    bool doubles;
    mel_band *host; /* the bands and then the weights */
    size_t size;    /* of both */
    void *memory;
} mel_bank;

/* Each of `params` has been checked by itself. */
gsig_status mel_bank_filters(mel_bank *bank, const gsig_mel_params *params, double rate, bool doubles);
gsig_status mel_bank_dct(mel_bank *bank, const gsig_mel_params *params, bool doubles);

/* Each puts it on the device: as a matrix, or a bank of floats as strips. */
gsig_status mel_bank_upload(mel_bank *bank, gsig_context *ctx);
gsig_status mel_bank_pack(mel_bank *bank, gsig_context *ctx);

/* Queues `items` spectra through a matrix that has been uploaded. With no law, it is the bare product. */
gsig_status mel_bank_apply(const mel_bank *bank, gsig_context *ctx, const mel_law *law, const void *in, void *out,
                           int64_t items);

void mel_bank_destroy(mel_bank *bank, gsig_context *ctx);

/* Writes the whole matrix of a bank of doubles. */
void mel_bank_expand(const mel_bank *bank, double *weights);

#endif
