/* An affine map from integers to features. The twin of dsp/matrix.py. */
#include "kernels.h"

#if !EK_CORE_MVE

void ek_project(const ek_matrix *matrix, const int16_t *x, int16_t *y)
{
    const int16_t *weights = matrix->weights, *end = x + (matrix->columns + 7) / 8 * 8;
    const int32_t *bias = matrix->bias;
    for (int32_t left = matrix->rows; left > 0; left -= 4, bias += 4) {
        int32_t sums[4] = {bias[0], bias[1], bias[2], bias[3]};
        weights = ek_dot_rows(weights, x, end, sums);
#pragma GCC unroll 4
        for (int row = 0; row < 4; row++) {
            if (row < left) *y++ = (int16_t)ek_saturate(sums[row] >> matrix->shift, EK_FEATURE_LIMIT);
        }
    }
}

#endif
