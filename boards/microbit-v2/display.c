/* The 5 x 5 LEDs: one row is lit at a time, and text longer than a letter scrolls. */
#include "nrf_pins.h"

#define SIDE 5
#define PITCH 4       /* columns per letter: three and a gap */
#define SCROLL_MS 110 /* per column */

static const uint8_t row_pins[SIDE] = {21, 22, 15, 24, 19};        /* lit when high */
static const uint8_t column_pins[SIDE] = {28, 11, 31, 32 + 5, 30}; /* lit when low */

static uint16_t glyphs[32];
static uint32_t length, milliseconds;

/* Each octal digit is a row of three dots, from the top. */
static uint16_t glyph(uint8_t letter)
{
    static const uint16_t letters[26] = {
        025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 056465, 044447, 057755,
        075555, 025552, 065644, 025573, 065655, 034216, 072222, 055557, 055552, 055775, 055255, 055222, 071247,
    };
    static const uint16_t digits[10] = {
        075557, 026227, 061247, 061216, 055711, 074616, 034757, 071222, 075757, 075716,
    };
    if (letter >= 'a' && letter <= 'z') return letters[letter - 'a'];
    if (letter >= 'A' && letter <= 'Z') return letters[letter - 'A'];
    if (letter >= '0' && letter <= '9') return digits[letter - '0'];
    return letter == '?' ? 061202 : letter == ' ' ? 0 : 000200;
}

void board_show(const char *text)
{
    length = milliseconds = 0;
    for (; *text != '\0' && length < sizeof glyphs / sizeof *glyphs; text++) {
        const uint8_t byte = (uint8_t)*text;
        if ((byte & 0xC0) != 0x80) glyphs[length++] = glyph(byte); /* a dot for each letter beyond ASCII */
    }
}

static bool is_lit(uint32_t row, uint32_t column)
{
    const uint32_t scrolled = length > 1 ? milliseconds / SCROLL_MS : 0;
    const uint32_t period = length * PITCH + SIDE;
    const uint32_t x = (scrolled + column + period - 1) % period;
    if (x / PITCH >= length || x % PITCH == PITCH - 1) return false;
    return glyphs[x / PITCH] >> (3 * (SIDE - 1 - row) + 2 - x % PITCH) & 1;
}

void display_refresh(void)
{
    static uint32_t row;
    pin_set(row_pins[row], false);
    if (length == 0) return;
    row = (row + 1) % SIDE;
    for (uint32_t column = 0; column < SIDE; column++) {
        pin_set(column_pins[column], !is_lit(row, column));
        pin_configure(column_pins[column], PIN_OUTPUT);
    }
    pin_configure(row_pins[row], PIN_OUTPUT);
    pin_set(row_pins[row], true);
    milliseconds++;
}
