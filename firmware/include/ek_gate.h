/* The gate: which frames are worth an FFT. Part of edgekit.h; the twin of reference/gate.py. */
#ifndef EK_GATE_H
#define EK_GATE_H

#include <stdbool.h>
#include <stdint.h>

/* Levels are log2 of a frame's mean power, Q8. */
typedef struct {
    int32_t floor; /* a quieter frame never passes */
    int32_t range; /* ... nor one further than this below the peak */
    int32_t decay; /* how far the peak falls per frame */
} ek_gate;

#define EK_GATE_SUSTAIN 4 /* frames that a level must last to raise the peak, so that a click does not */

typedef struct {
    int32_t peak;
    int32_t recent[EK_GATE_SUSTAIN - 1];
} ek_gate_state;

void ek_gate_reset(ek_gate_state *state);
bool ek_gate_passes(const ek_gate *gate, ek_gate_state *state, int32_t level);

#endif
