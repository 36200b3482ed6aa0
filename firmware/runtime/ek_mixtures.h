/* The mixtures scorer. Each label's template is an ek_gaussians, or with `full` an ek_full_gaussians. */
#ifndef EK_MIXTURES_H
#define EK_MIXTURES_H

#include "ek_rejection.h"

/* Gaussians with full covariances. Each whitener maps its component to zero mean and equal spread. */
typedef struct {
    uint32_t size;
    const ek_matrix *whiteners;
    const int32_t *peaks; /* log2 of weight × density at the mean, Q8 */
} ek_full_gaussians;

typedef struct {
    bool full;
    const void *universal; /* of the templates' type */
    const ek_rejection *rejection;
} ek_mixtures;

extern const ek_scorer ek_mixtures_scorer;

#endif
