/* The two matrices of a mel analysis, designed in double and stored as the kernels read them. */
#ifndef SIGNAL_MEL_BANK_H
#define SIGNAL_MEL_BANK_H

#include "core/context.h"
#include "kernels/spectral/mel.h"

#include <gpusig/mel.h>

/* Zero-initialise it, and destroy it even after a failure. */
typedef struct mel_bank {
    mel_matrix matrix; /* its pointers are the device's, once uploaded */
    mel_strips strips; /* replaces `matrix`, once packed */
    bool doubles;
    mel_band *host; /* the bands and then the weights */
    size_t size;    /* bytes of the bands and the weights */
    void *memory;
} mel_bank;

/* Each field of `params` must have been checked by itself. */
gsig_status mel_bank_filters(mel_bank *bank, const gsig_mel_params *params, double rate, bool doubles);
gsig_status mel_bank_dct(mel_bank *bank, const gsig_mel_params *params, bool doubles);

/* Put the bank on the device: as a matrix, or, for a bank of floats, packed as strips. */
gsig_status mel_bank_upload(mel_bank *bank, gsig_context *ctx);
gsig_status mel_bank_pack(mel_bank *bank, gsig_context *ctx);

/* Queues `items` spectra through a matrix that has been uploaded. With a NULL `law`, the result is the plain
 * product. */
gsig_status mel_bank_apply(const mel_bank *bank, gsig_context *ctx, const mel_law *law, const void *in, void *out,
                           int64_t items);

void mel_bank_destroy(mel_bank *bank, gsig_context *ctx);

/* Writes the whole matrix of a bank of doubles. */
void mel_bank_expand(const mel_bank *bank, double *weights);

#endif
