/* Padding modes: the values that a function assumes past the ends of a signal. Each function documents the modes that
 * it supports, and refuses the others. */
#ifndef GPUSIG_PAD_H
#define GPUSIG_PAD_H

/* SciPy's names vary by function:
 *
 *               numpy.pad    filtfilt, stft   resample_poly   savgol_filter   convolve2d
 *   ZERO        constant     zeros (stft)     constant        constant        fill
 *   EDGE        edge         constant         edge            nearest
 *   EVEN        reflect      even             reflect         mirror
 *   ODD                      odd
 *   SYMMETRIC   symmetric                                                     symm
 *   WRAP        wrap                                          wrap            wrap
 *   NONE                     None (stft)                      interp */
typedef enum gsig_pad {
    GSIG_PAD_ZERO,      /*    0    0 | a b c |    0    0 */
    GSIG_PAD_EDGE,      /*    a    a | a b c |    c    c */
    GSIG_PAD_EVEN,      /*    c    b | a b c |    b    a */
    GSIG_PAD_ODD,       /* 2a-c 2a-b | a b c | 2c-b 2c-a */
    GSIG_PAD_SYMMETRIC, /*    b    a | a b c |    c    b */
    GSIG_PAD_WRAP,      /*    b    c | a b c |    a    b */
    GSIG_PAD_NONE,      /*           | a b c | */
} gsig_pad;

#endif
