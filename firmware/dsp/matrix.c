/* An affine map from integers to features. The twin of dsp/matrix.py. */
#include "fixed.h"

void ek_project(const ek_matrix *matrix, const int16_t *x, int16_t *y)
{
    const int16_t *weight = matrix->weights;
    for (uint32_t row = 0; row < matrix->rows; row++) {
        int32_t sum = matrix->bias[row];
        for (uint32_t i = 0; i < matrix->columns; i++) sum += x[i] * *weight++;
        y[row] = (int16_t)ek_saturate(sum >> matrix->shift, EK_FEATURE_LIMIT);
    }
}
