/* What the recogniser, the listener and the learner share among themselves. */
#ifndef EK_INTERNAL_H
#define EK_INTERNAL_H

#include "edgekit.h"

enum { EK_STATE_QUIET, EK_STATE_STRANGER, EK_STATE_LABELS };

/* ek_decide, on any state of the recogniser's scorer that holds `frames` frames. */
ek_result ek_judge(ek_recognizer *r, void *state, uint32_t frames);

/* Adds the speech frames of the block `back` before the newest to a scorer's state, and counts them. */
uint32_t ek_replay(const ek_listener *l, uint32_t back, void *state);

#endif
