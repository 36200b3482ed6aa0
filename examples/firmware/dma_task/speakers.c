#include "speakers.h"

#define QUEUE 2048u /* samples; a power of two, so that the counts may wrap */

/* Each count has one writer, and a core reads and writes 32 bits at once, so no lock is needed. */
static volatile int16_t queue[QUEUE];
static volatile uint32_t written, taken, lost;

static ek_recognizer recognizer;
static ek_listener listener;

int speakers_start(ek_on_turn *on_turn, void *context)
{
    static home_model_workspace workspace;
    static home_model_listener_workspace ring;
    int status = ek_init(&recognizer, &home_model, &workspace, sizeof workspace);
    if (status == EK_OK) status = ek_listener_init(&listener, &recognizer, &ring, sizeof ring);
    if (status == EK_OK) ek_listen_start(&listener, false, on_turn, context);
    return status;
}

void speakers_from_interrupt(const int16_t *samples, size_t count)
{
    if (count > QUEUE - (written - taken)) {
        lost += (uint32_t)count;
        return;
    }
    for (size_t i = 0; i < count; i++) queue[(written + i) % QUEUE] = samples[i];
    written += (uint32_t)count;
}

uint32_t speakers_from_task(void)
{
    while (taken != written) {
        int16_t block[64] EK_ALIGNED;
        uint32_t count = 0;
        for (; count < 64 && taken + count != written; count++) block[count] = queue[(taken + count) % QUEUE];
        taken += count;
        ek_listen(&listener, block, count);
    }
    return lost;
}
