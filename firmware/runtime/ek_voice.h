/* The voice scorer: how a speaker's frames lie in the cells of a background model.
 *
 *     features -> record -> statistics -> scores, or a template
 *
 * A template is EK_VOICE_TEMPLATE_BYTES bytes, aligned to 4, and depends on nobody else in the roster.
 * Any bytes are safe to score.
 */
#ifndef EK_VOICE_H
#define EK_VOICE_H

#include "edgekit.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EK_VOICE_CELLS 64
#define EK_VOICE_DIMS 32
#define EK_VOICE_NUISANCES 6
#define EK_VOICE_HOUSEHOLDS 13 /* thresholds are given for 1, 2, 4 ... 4096 labels */
#define EK_VOICE_TEMPLATE_BYTES (8 + 2 * EK_VOICE_NUISANCES + EK_VOICE_CELLS * EK_VOICE_DIMS / 2)

typedef struct {
    const ek_codebook *keys; /* searched on the first features only */
    const int8_t *means;     /* [cell][dim], in steps of 8 */
    const int8_t *axes;      /* [cell][2][dim], Q7: where frames vary most, whoever is speaking */
    int32_t levelling;       /* the share of the recent mean that is put down to the channel, Q8 */
} ek_voice_cells;

typedef struct {
    const ek_voice_cells *cells;
    const ek_matrix *hidden, *odds; /* the speech detector's two layers */
} ek_voice_observer;

typedef struct {
    const ek_voice_observer *observer;
    const uint32_t *nuisances;         /* directions that rooms and noise move a voice in, packed as a template */
    const uint32_t *nuisance_energies; /* their squared lengths */
    const uint16_t *weights;           /* 1/√(n + 1) for n under 64, Q15 */
    uint32_t centring;                 /* the share of the mean residual that is put down to the channel, Q8 */
    uint32_t chance, kinship;          /* the two parts of the variance of strangers' cosines, Q28 */
    uint32_t half_frames;              /* frames at which a voice is half of its direction's energy */
    const int32_t *thresholds;         /* Q12 */
    uint32_t min_frames;               /* less speech is not judged */
    uint32_t enrol_frames;             /* ... or enrolled */
} ek_voice;

/* The last quarter of a second of the stream. Over the current 8 frames, `block` sums each feature, the
 * changes of level and the odds of speech; `past` sums earlier blocks, and halves with each. */
typedef struct {
    int16_t block[EK_VOICE_DIMS + 2], past[EK_VOICE_DIMS + 2];
    int16_t last[EK_VOICE_DIMS];
    int16_t last_level;
    uint16_t phase; /* frames into the block */
} ek_voice_context;

/* All that scoring needs of one frame. */
typedef struct {
    uint8_t cell;                         /* EK_VOICE_CELLS if the frame is not speech */
    int8_t odds;                          /* twice the log odds of speech in Q4; 0 on every other frame */
    uint8_t residuals[EK_VOICE_DIMS / 2]; /* 4 bits each, low half first, 8 standing for zero */
} ek_voice_record;

typedef struct {
    uint32_t heard;  /* records added */
    uint32_t frames; /* those of them that were speech, and found room in their cell */
    int32_t odds;    /* summed over those */
    uint16_t counts[EK_VOICE_CELLS];
    int16_t sums[EK_VOICE_CELLS][EK_VOICE_DIMS];
} ek_voice_statistics;

/* The state of ek_voice_scorer. It starts as all zeros. */
typedef struct {
    ek_voice_statistics statistics;
    ek_voice_context context;
} ek_voice_state;

/* The first two calls of ek_voice_scorer. */
void ek_voice_reset(const void *tables, void *state, const ek_roster *roster);
void ek_voice_take(const void *tables, void *state, const ek_roster *roster, const int16_t *features,
                   int32_t level);

extern const ek_scorer ek_voice_scorer;
extern const ek_enroller ek_voice_enroller;
extern const ek_memo ek_voice_memo;

#ifdef __cplusplus
}
#endif

#endif
