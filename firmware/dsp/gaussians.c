/* The log-likelihood of a mixture of diagonal Gaussians. The twin of dsp/gaussians.py. */
#include "kernels.h"

#if !EK_CORE_MVE

int32_t ek_log_likelihood(const ek_gaussians *gaussians, const int16_t *x)
{
    const uint32_t quads = (gaussians->dims + 3u) / 4;
    ek_point point;
    ek_prepare_point(x, quads, point);

    const void *table = gaussians->table;
    const int32_t *peak = gaussians->peaks, *end = peak + gaussians->size;
    int32_t total = EK_LOG_ZERO;
    do {
        total = ek_log_add(total, *peak - (int32_t)(ek_deviation(&table, point, quads) >> gaussians->shift));
    } while (++peak != end);
    return total;
}

#endif
