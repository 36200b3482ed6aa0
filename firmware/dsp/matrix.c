/* An affine map from integers to features. The twin of dsp/matrix.py. */
#include "kernels.h"

#if EK_CORE_PORTABLE || EK_CORE_V7M
EK_INLINE const int16_t *ek_dot_rows(const int16_t *w, const int16_t *x, const int16_t *end, int32_t sums[4])
{
    EK_ROLLED
    do {
        EK_UNROLLED
        for (int i = 0; i < 4; i++, x += 2, w += 8) {
            EK_UNROLLED
            for (int row = 0; row < 4; row++) sums[row] += x[0] * w[2 * row], sums[row] += x[1] * w[2 * row + 1];
        }
    } while (x != end);
    return w;
}
#endif

#if !EK_CORE_MVE
void ek_project(const ek_matrix *matrix, const int16_t *x, int16_t *y)
{
    const int16_t *weights = matrix->weights, *end = x + (matrix->columns + 7) / 8 * 8;
    const int32_t *bias = matrix->bias;
    const uint32_t shift = matrix->shift;
    for (int32_t left = matrix->rows; left > 0; left -= 4, bias += 4, y += 4) {
        int32_t sums[4] = {bias[0], bias[1], bias[2], bias[3]};
        weights = ek_dot_rows(weights, x, end, sums);
        EK_UNROLLED
        for (int row = 0; row < 4; row++) {
            if (row < left) y[row] = (int16_t)ek_saturate(sums[row] >> shift, EK_FEATURE_LIMIT);
        }
    }
}
#endif
