/* Codebook search under absolute or limited distances. The twin of reference/metric.py. */
#ifndef EK_METRIC_H
#define EK_METRIC_H

#include "edgekit_dsp.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Weights are not here: they are folded into the scale of each feature. */
typedef struct {
    bool absolute;          /* sum the differences' sizes, not their squares */
    const uint16_t *limits; /* the largest difference that counts, per element; 0 masks an element out */
} ek_metric;

/* ek_nearest under `metric`. NULL stands for the plain squared distance, which has the fast kernels. */
ek_match ek_metric_nearest(const ek_metric *metric, const ek_codebook *codebook, const int16_t *x);

#ifdef __cplusplus
}
#endif

#endif
