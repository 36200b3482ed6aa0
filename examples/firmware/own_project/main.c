/* All that a product needs for `edgekit hil --port`: a way to send bytes, and a loop that passes on received ones. */
#include "edgekit_link.h"
#include "home_model.h"

#define UART ((volatile uint32_t *)0x40004000)
enum { DATA, STATE, CONTROL, BAUD_DIVIDER = 4 };
enum { TX = 1, RX = 2 };

static void send(const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        while (UART[STATE] & TX) {}
        UART[DATA] = bytes[i];
    }
}

void reset(void)
{
    static const ek_port port = {.name = "my product", .send = send};
    static home_model_workspace workspace;
    static int16_t buffer[512];
    static ek_recognizer recognizer;
    static ek_link link;

    UART[BAUD_DIVIDER] = 25000000 / EK_LINK_BAUD;
    UART[CONTROL] = TX | RX;
    while (ek_self_test(&home_model, &workspace, sizeof workspace) != EK_OK) {}
    ek_init(&recognizer, &home_model, &workspace, sizeof workspace);
    ek_link_init(&link, &port, &recognizer, buffer, sizeof buffer);
    for (;;) {
        while (!(UART[STATE] & RX)) {}
        const uint8_t byte = (uint8_t)UART[DATA];
        ek_link_receive(&link, &byte, 1);
    }
}

__attribute__((section(".reset_vector"), used)) static void (*const reset_vector)(void) = reset;
