/* A codebook or mapping for vectors from any sensor, as `edgekit codebook export` makes them.
 * The twin of reference/quantiser.py. */
#ifndef EK_QUANTISER_H
#define EK_QUANTISER_H

#include "ek_metric.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EK_MISSING INT32_MIN /* an input that is not known: the search uses the others */

typedef struct {
    const int32_t *offsets, *gains; /* per input, to a feature; the gains are Q20 and hold the weights */
    const ek_codebook *codebook;
    const ek_metric *metric;
    const int32_t *centres; /* per entry and input */
    const int32_t *values;  /* per entry and output; NULL if the outputs are the centres */
    const int32_t *slopes;  /* per entry, output and input; NULL for none */
    uint32_t shift;         /* of the slopes */
    uint32_t outputs;
} ek_quantiser;

/* Finds the entry nearest to the inputs x, and writes that entry's outputs, or its mapping of x, to y.
 * The generated header gives the number of each and its unit. Any int32_t is a safe input. */
ek_match ek_quantise(const ek_quantiser *quantiser, const int32_t *x, int32_t *y);

#ifdef __cplusplus
}
#endif

#endif
