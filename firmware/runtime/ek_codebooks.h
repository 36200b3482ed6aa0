/* The codebooks scorer. Each label's template is an ek_codebook. */
#ifndef EK_CODEBOOKS_H
#define EK_CODEBOOKS_H

#include "ek_metric.h"
#include "ek_rejection.h"

typedef struct {
    const ek_codebook *universal;
    const ek_metric *metric;
    const ek_rejection *rejection;
} ek_codebooks;

extern const ek_scorer ek_codebooks_scorer;

#endif
