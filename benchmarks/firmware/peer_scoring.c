/* Search and Gaussians as one would write them without edgekit: three searches, then a mixture in float. */
#include "arm_math.h"
#include "rig.h"
#include "tables.h"

static size_t search_unrolled(const int16_t *x, size_t count, void *out)
{
    int32_t best = INT32_MAX, winner = 0;
    for (int k = 0; k < WORDS; k++) {
        int32_t sum = 0;
#pragma GCC unroll 64
        for (int i = 0; i < DIMS; i++) sum += (x[i] - words[k * DIMS + i]) * (x[i] - words[k * DIMS + i]);
        if (sum < best) best = sum, winner = k;
    }
    *(int32_t *)out = winner;
    return 4;
}

static size_t search_dots(const int16_t *x, size_t count, void *out)
{
    int32_t best = INT32_MAX, winner = 0;
    for (int k = 0; k < WORDS; k++) {
        int32_t dot = 0;
#pragma GCC unroll 64
        for (int i = 0; i < DIMS; i++) dot += x[i] * words[k * DIMS + i];
        if (norms[k] - 2 * dot < best) best = norms[k] - 2 * dot, winner = k;
    }
    *(int32_t *)out = winner;
    return 4;
}

static size_t search_cmsis(const int16_t *x, size_t count, void *out)
{
    int32_t best = INT32_MAX, winner = 0;
    for (int k = 0; k < WORDS; k++) {
        q63_t dot;
        arm_dot_prod_q15(x, words + k * DIMS, DIMS, &dot);
        if (norms[k] - 2 * (int32_t)dot < best) best = norms[k] - 2 * (int32_t)dot, winner = k;
    }
    *(int32_t *)out = winner;
    return 4;
}

static size_t gaussians(const int16_t *in, size_t count, void *out)
{
    float x[DIMS], scores[COMPONENTS], best = -FLT_MAX, total = 0;
    for (int i = 0; i < DIMS; i++) x[i] = in[i];
    for (int k = 0; k < COMPONENTS; k++) {
        float sum = peaks[k];
#ifndef __ARM_FEATURE_MVE /* there the loop is vectorised better as it is */
#pragma GCC unroll 64
#endif
        for (int i = 0; i < DIMS; i++) {
            const float step = x[i] - means[k * DIMS + i];
            sum -= step * step * half_precisions[k * DIMS + i];
        }
        scores[k] = sum;
        if (sum > best) best = sum;
    }
    for (int k = 0; k < COMPONENTS; k++) total += expf(scores[k] - best);
    *(float *)out = best + logf(total);
    return 4;
}

rig_job *const rig_jobs[] = {search_unrolled, search_dots, search_cmsis, gaussians};
