/* Checks a build against the workstation without a serial link. The twin of reference/self_test.py. */
#include "edgekit.h"

#define FRAMES 48

int ek_self_test(const ek_model *model, void *workspace, size_t bytes)
{
    ek_recognizer r;
    const int status = ek_init(&r, model, workspace, bytes);
    if (status != EK_OK) return status;

    uint32_t crc = 0;
    for (uint32_t time = 0, frames = 0; frames < FRAMES; time++) {
        const uint32_t sawtooth = time * (time * 1500 + 30000000) >> 18;
        const uint32_t noise = time * time * time * 2654435761u >> 22;
        const int16_t sample = (int16_t)(sawtooth + noise);
        ek_push(&r, &sample, 1);
        if (!r.frame.ready) continue;
        crc = ek_crc32(crc, &r.frame.level, sizeof r.frame.level);
        if (r.frame.speech) crc = ek_crc32(crc, r.frame.features, model->front_end->dims * sizeof(int16_t));
        frames++;
    }
    const ek_result result = ek_decide(&r);
    crc = ek_crc32(crc, result.scores, model->roster->count * sizeof *result.scores);
    crc = ek_crc32(crc, &result.threshold, sizeof result.threshold);
    return crc == model->known_answer ? EK_OK : EK_ERROR_SELF_TEST;
}
