/* The log-likelihood of a mixture of diagonal Gaussians. The twin of dsp/gaussians.py. */
#include "fixed.h"

int32_t ek_log_likelihood(const ek_gaussians *gaussians, const int16_t *x)
{
    const int16_t *mean = gaussians->means, *scale = gaussians->scales;
    int32_t total = 0;
    for (uint32_t k = 0; k < gaussians->size; k++) {
        uint32_t sum = 0;
        for (uint32_t i = 0; i < gaussians->dims; i++) {
            const int32_t z = (8 * x[i] - *mean++) * *scale++ >> 16;
            sum += (uint32_t)(z * z);
        }
        const int32_t score = gaussians->peaks[k] - (int32_t)(sum >> gaussians->shift);
        total = k ? ek_log_add(total, score) : score;
    }
    return total;
}
