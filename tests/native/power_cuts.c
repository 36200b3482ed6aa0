/* Cuts the power at every write and erase of a run of changes, before, during and after it, and again while
 * the store recovers. A stand-in scorer makes templates of one repeated byte, so that a set is a short string. */
#include <assert.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include "edgekit.h"
#include "model.h"

#define PAGE 128
#define PAGES 13
#define TEMPLATE 260 /* three pages with its header, so the flash holds four */

static union {
    uint32_t alignment;
    uint8_t bytes[PAGE * PAGES];
} flash;
static jmp_buf power_cut;
static int operations_left, manner;
static uint8_t voice;

/* Whether a byte of the operation that the cut interrupts is done. */
static bool is_done(uint32_t index, uint32_t size)
{
    const bool manners[] = {false, index < size / 2, index >= size / 2, index % 3 == 0, true};
    return operations_left != 0 || manners[manner];
}

static bool end_operation(void)
{
    if (operations_left-- == 0) longjmp(power_cut, 1);
    return true;
}

static const void *flash_read(void *context, uint32_t offset, uint32_t size)
{
    assert(context == &flash && offset + size <= sizeof flash.bytes);
    return flash.bytes + offset;
}

static bool flash_write(void *context, uint32_t offset, const void *bytes, uint32_t size)
{
    assert(context == &flash && offset % 32 == 0 && size % 32 == 0 && offset + size <= sizeof flash.bytes);
    for (uint32_t i = 0; i < size; i++) {
        assert(flash.bytes[offset + i] == 0xFF);
        if (is_done(i, size)) flash.bytes[offset + i] = ((const uint8_t *)bytes)[i];
    }
    return end_operation();
}

static bool flash_erase(void *context, uint32_t offset)
{
    assert(context == &flash && offset % PAGE == 0 && offset < sizeof flash.bytes);
    for (uint32_t i = 0; i < PAGE; i++) {
        if (is_done(i, PAGE)) flash.bytes[offset + i] = 0xFF;
    }
    return end_operation();
}

static bool ready(const void *tables, const void *state)
{
    return tables && state;
}

static void write_template(const void *tables, const void *state, uint32_t offset, uint8_t *out, uint32_t size)
{
    assert(tables && state && offset + size <= TEMPLATE);
    memset(out, voice, size);
}

static const ek_flash callbacks = {flash_read, flash_write, flash_erase, &flash, PAGE, PAGES};
static const ek_enroller enroller = {ready, write_template, NULL};
static ek_model stand_in;
static ek_recognizer recognizer;
static ek_store store;

/* Opens the store as after a reset. The result has the template's byte, or '-', for each of "a" to "c". */
static const char *boot(void)
{
    static model_workspace workspace;
    static ek_label labels[MODEL_CAPACITY];
    static char set[4];
    assert(ek_init(&recognizer, &stand_in, &workspace, sizeof workspace) == EK_OK);
    assert(ek_store_open(&store, &recognizer, &callbacks, labels) == EK_OK && store.unusable == 0);
    strcpy(set, "---");
    for (uint32_t i = 0; i < store.roster.count; i++) {
        const uint8_t *data = labels[i].data;
        assert(set[labels[i].name[0] - 'a'] == '-' && memcmp(data, data + 1, TEMPLATE - 1) == 0);
        set[labels[i].name[0] - 'a'] = (char)data[0];
    }
    return set;
}

/* Enrols or forgets whatever differs between two sets. */
static void change(const char *before, const char *after)
{
    for (int i = 0; i < 3; i++) {
        const char name[2] = {(char)('a' + i), '\0'};
        if (before[i] == after[i]) continue;
        voice = (uint8_t)after[i];
        assert((voice == '-' ? ek_store_forget(&store, name) : ek_store_enroll(&store, name)) == EK_OK);
    }
}

/* Whether the power failed during the change. */
static bool try_change(const char *before, const char *after, int operations)
{
    operations_left = operations;
    if (setjmp(power_cut)) return true;
    boot();
    change(before, after);
    operations_left = -1;
    return false;
}

static void check_erased(uint8_t template_byte)
{
    const uint8_t run[5] = {template_byte, template_byte, template_byte, template_byte, template_byte};
    for (size_t i = 0; i + sizeof run <= sizeof flash.bytes; i++) assert(memcmp(flash.bytes + i, run, sizeof run) != 0);
}

int main(void)
{
    static const char *const sets[] = {"---", "A--", "AB-", "CB-", "CBD", "CED", "FED", "F-D", "FGD", "-GD", "-G-", "---"};
    static uint8_t saved[sizeof flash.bytes];
    int cuts = 0;
    stand_in = model;
    stand_in.enroller = &enroller;
    stand_in.template_bytes = TEMPLATE;
    operations_left = -1;
    boot(); /* on flash that is all zeros */
    for (size_t step = 1; step < sizeof sets / sizeof *sets; step++) {
        const char *before = sets[step - 1], *after = sets[step];
        memcpy(saved, flash.bytes, sizeof saved);
        for (manner = 0; manner < 5; manner++) {
            for (int cut = 0; memcpy(flash.bytes, saved, sizeof saved), try_change(before, after, cut); cut++) {
                while (try_change("---", "---", 1)) cuts++; /* recovery gets one erase further each time */
                const char *found = boot();
                assert(strcmp(found, before) == 0 || strcmp(found, after) == 0);
                for (uint8_t gone = 'A'; gone <= 'G'; gone++) {
                    if (!strchr(found, gone)) check_erased(gone);
                }
                cuts++;
            }
            assert(strcmp(boot(), after) == 0);
        }
    }
    printf("%d\n", cuts);
    return 0;
}
