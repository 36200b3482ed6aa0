/* edgekit: who is speaking, in integers.
 *
 *     samples -> front end -> gate -> scorer -> decision
 *
 * Give a recogniser 16-bit mono samples at the model's rate, in blocks of any size, and ask for a
 * decision whenever you like. The caller owns all memory; nothing here blocks, allocates or keeps
 * global state. One object serves one thread at a time, and different objects share nothing.
 *
 * edgekit_dsp.h has the front end and the search alone.
 */
#ifndef EDGEKIT_H
#define EDGEKIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "edgekit_dsp.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Generated models state the version of these structs that they were written for. */
#define EK_MODEL_VERSION 1

/* Functions that return int give EK_OK or one of these. */
enum {
    EK_OK = 0,
    EK_ERROR_MEMORY = -1,      /* the workspace is too small, or not aligned to 8 bytes */
    EK_ERROR_UNSUPPORTED = -2, /* this model's scorer cannot do that */
    EK_ERROR_TOO_SHORT = -3,   /* too little speech to enrol from */
    EK_ERROR_FULL = -4,        /* no room for another label */
    EK_ERROR_NAME = -5,        /* the name is empty, too long, unknown, or built into the model */
    EK_ERROR_FLASH = -6,       /* a flash callback failed, or what it wrote did not read back */
    EK_ERROR_FORMAT = -7,      /* the store was written by a newer edgekit */
    EK_ERROR_SELF_TEST = -8    /* this build does not compute what the workstation does */
};

/* Models ------------------------------------------------------------------------------------- */

#define EK_SCORE_ONE 4096       /* scores and thresholds are Q12; higher is closer */
#define EK_NOT_SPEECH INT32_MAX /* in place of a threshold: what was heard is not for judging */
#define EK_MAX_FRAMES 0x1000000 /* frames of speech that one decision weighs: 74 hours by default */

typedef struct {
    const char *name; /* UTF-8 */
    const void *data; /* the label's template, in its scorer's format */
} ek_label;

typedef struct {
    const ek_label *labels;
    uint32_t count;
} ek_roster;

/* A way to score frames against a roster. `state` is 8-byte aligned. */
typedef struct {
    void (*reset)(const void *tables, void *state, const ek_roster *roster);
    void (*take)(const void *tables, void *state, const ek_roster *roster, const int16_t *features,
                 int32_t level);
    /* Writes a score per label and returns the score that a match needs, or EK_NOT_SPEECH.
     * Called only after a frame was taken; more frames may follow. */
    int32_t (*score)(const void *tables, void *state, const ek_roster *roster, int32_t *scores);
} ek_scorer;

#include "ek_gate.h"

typedef struct {
    const ek_front_end *front_end;
    const ek_gate *gate;
    const ek_scorer *scorer;
    const void *tables;       /* the scorer's */
    const ek_roster *roster;  /* the labels built in */
    uint32_t capacity;        /* labels that the workspace has room for */
    uint32_t hash;            /* of every table and label */
    uint32_t basis;           /* a hash of only those tables that give a template its meaning */
    uint32_t state_bytes;     /* the scorer's share of the workspace */
    uint32_t workspace_bytes;
} ek_model;

/* Recognising -------------------------------------------------------------------------------- */

typedef enum { EK_NO_SPEECH, EK_UNKNOWN, EK_MATCH } ek_outcome;

typedef struct {
    ek_outcome outcome;
    int32_t label;         /* index into the roster if EK_MATCH, else -1 */
    const char *name;      /* that label's name, else NULL */
    uint32_t frames;       /* frames scored; with none, every score is 0 */
    int32_t threshold;     /* or EK_NOT_SPEECH */
    const int32_t *scores; /* one per label, in the workspace, until the next call */
} ek_result;

typedef struct {
    int16_t features[EK_MAX_DIMS]; /* computed only if `speech` */
    int32_t level;                 /* log2 of the mean power, Q8 */
    bool ready;                    /* the last ek_analyse completed a frame */
    bool speech;                   /* ... and it passed the gate */
} ek_frame;

typedef struct {
    ek_frame frame;
    const ek_model *model;
    const ek_roster *roster;
    ek_framer framer;
    ek_gate_state gate;
    uint32_t frames;
    void *state; /* the start of the workspace */
    int32_t *scores;
} ek_recognizer;

/* Prepares `r` to tell the model's own labels apart. The generated header gives the workspace a type. */
int ek_init(ek_recognizer *r, const ek_model *model, void *workspace, size_t bytes);

/* Scores against another roster from now on, and resets. `roster` must outlive its use. */
int ek_use_roster(ek_recognizer *r, const ek_roster *roster);

/* Forgets everything heard: call it between utterances. */
void ek_reset(ek_recognizer *r);

/* Takes samples. The result does not depend on how they are cut into blocks. */
void ek_push(ek_recognizer *r, const int16_t *samples, size_t count);

/* Decides on everything heard since the last reset. More samples may follow. */
ek_result ek_decide(ek_recognizer *r);

/* The two halves of ek_push, for callers who want to see or time each frame. ek_analyse takes samples
 * up to the end of the next frame, fills r->frame and returns how many it took. ek_take scores
 * r->frame if it is speech. */
size_t ek_analyse(ek_recognizer *r, const int16_t *samples, size_t count);
void ek_take(ek_recognizer *r);

#ifdef __cplusplus
}
#endif

#endif
