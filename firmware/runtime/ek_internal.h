/* What the recogniser, the listener, the learner and the store share among themselves. */
#ifndef EK_INTERNAL_H
#define EK_INTERNAL_H

#include "edgekit.h"

enum { EK_STATE_QUIET, EK_STATE_STRANGER, EK_STATE_LABELS };

static inline bool ek_same_name(const char *a, const char *b)
{
    for (; *a == *b; a++, b++) {
        if (*a == '\0') return true;
    }
    return false;
}

/* The index of the label with that name, or the roster's count if there is none. */
static inline uint32_t ek_find_label(const ek_roster *roster, const char *name)
{
    uint32_t i = 0;
    while (i < roster->count && !ek_same_name(roster->labels[i].name, name)) i++;
    return i;
}

/* ek_decide, on any state of the recogniser's scorer that holds `frames` frames. */
ek_result ek_judge(ek_recognizer *r, void *state, uint32_t frames);

/* Adds the speech frames of the block `back` before the newest to a scorer's state, and counts them. */
uint32_t ek_replay(const ek_listener *l, uint32_t back, void *state);

#endif
