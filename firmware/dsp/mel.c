/* Triangular filters over a power spectrum, and their logarithms. The twin of dsp/mel.py. */
#include "kernels.h"

void ek_log_mel(const ek_filterbank *bank, const ek_bin *bins, int32_t offset, int16_t *log_mel)
{
    const uint8_t *slope = bank->slopes;
    uint64_t risen = 0;
    for (uint32_t i = 0; i <= bank->filters; i++) {
        uint32_t total = 0;
        uint64_t rising = 0;
        for (uint32_t k = bank->edges[i]; k < bank->edges[i + 1]; k++) {
            total += bins[k].power;
            rising += (uint64_t)bins[k].power * *slope++;
        }
        if (i) *log_mel++ = (int16_t)(ek_log2(total + (uint32_t)((risen - rising) >> 8) + 1) + offset);
        risen = rising;
    }
}
