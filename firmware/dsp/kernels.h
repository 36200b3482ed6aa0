/* The front end's inner loops. Each has a plain C form, and faster ones for some cores in sibling files. */
#ifndef EK_KERNELS_H
#define EK_KERNELS_H

#include "fixed.h"

/* One 32-bit cell of the spectrum: a complex value during the FFT, then a bin's power. */
typedef union {
    struct {
        int16_t re, im;
    } z;
    uint32_t power;
} ek_bin;

/* y[n] = (2^14·x[n] + before·x[n-1] + offset) >> shift removes DC, pre-emphasises and scales. y fits 16 bits. */
typedef struct {
    int32_t before, offset;
    uint32_t shift; /* 0 to 21 */
} ek_emphasis;

/* Sums over x[0] to x[count - 1]; reads x[-1]. x is aligned to 4 bytes and count is a multiple of 8. */
void ek_measure(const int16_t *x, uint32_t count, ek_sums *sums);

/* The power of bins 1 to fft->points - 1 of the emphasised, windowed frame x; reads x[-1]. */
void ek_power_spectrum(const ek_fft *fft, const int16_t *x, const ek_emphasis *emphasis, ek_bin *bins);

/* log2(1 + each filter's sum) + offset, in Q8. */
void ek_log_mel(const ek_filterbank *bank, const ek_bin *bins, int32_t offset, int16_t *log_mel);

#endif
