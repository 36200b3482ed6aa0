#include "ek_metric.h"

ek_match ek_metric_nearest(const ek_metric *metric, const ek_codebook *codebook, const int16_t *x)
{
    if (metric == NULL) return ek_nearest(codebook, x);
    int16_t word[EK_MAX_DIMS] EK_ALIGNED;
    ek_match best = {0, INT32_MAX};
    for (uint32_t k = 0; k < codebook->size; k++) {
        int32_t distance = 0; /* at most 64 × 4094², under 2^30 */
        ek_codeword(codebook, k, word);
        for (uint32_t i = 0; i < codebook->dims && distance < best.distance; i++) {
            int32_t gap = x[i] > word[i] ? x[i] - word[i] : word[i] - x[i];
            if (gap > metric->limits[i]) gap = metric->limits[i];
            distance += metric->absolute ? gap : gap * gap;
        }
        if (distance < best.distance) {
            best.index = k;
            best.distance = distance;
        }
    }
    return best;
}
