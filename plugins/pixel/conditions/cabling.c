/* pixel.cabling: which chip each FED link reads, from cablingMap.bin and fedIds.bin. */
#include "../modules.h"
#include "../raw_format.h"
#include "dump.h"
#include "readers.h"

/* The file's arrays have PIXEL_SLOTS entries, but count chips from 1: its slot 0 is unused. */
enum {
    FED_OFFSET = 0,
    RAW_ID_OFFSET = 3 * 4 * PIXEL_SLOTS,
    CHIP_INDEX_OFFSET = 4 * 4 * PIXEL_SLOTS,
    MODULE_ID_OFFSET = 5 * 4 * PIXEL_SLOTS,
    BAD_OFFSET = 6 * 4 * PIXEL_SLOTS,
    SKIP_COUNT_OFFSET = BAD_OFFSET + PIXEL_SLOTS + 128,
    NOT_CONNECTED = 9999,
};

struct cabling {
    const char *file, *fed_ids;
    struct {
        pixel_cabling_out slots;
        pixel_fed_list_out listed;
    } out;
};

#define HR_SELF struct cabling
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "cablingMap.bin"),
    HR_PATH(fed_ids, NULL, .help = "fedIds.bin: the FEDs to unpack, in order"),
    HR_OUTPUT(slots, pixel_cabling, ""),
    HR_OUTPUT(listed, pixel_fed_list, ""),
};

static void read_slot(hr_batch *batch, const struct dump *map, const pixel_cabling_out *out,
                      size_t slot)
{
    const size_t entry = slot + 1;
    const uint32_t raw_id = entry < PIXEL_SLOTS ? dump_u32(map, RAW_ID_OFFSET + 4 * entry) : 0;
    out->slot[slot][PIXEL_SLOT_RAW_ID] = PIXEL_NO_RAW_ID;
    out->slot[slot][PIXEL_SLOT_CHIP] = CHIP_SKIPPED;
    if (raw_id == 0 || raw_id == NOT_CONNECTED)
        return;

    const uint32_t fed = dump_u32(map, FED_OFFSET + 4 * entry);
    const uint32_t module = dump_u32(map, MODULE_ID_OFFSET + 4 * entry);
    const uint32_t index = dump_u32(map, CHIP_INDEX_OFFSET + 4 * entry);
    if (fed != PIXEL_FIRST_FED + slot / PIXEL_FED_SLOTS || module >= PIXEL_MODULES ||
        index >= PIXEL_CHIPS)
        hr_fail(batch, "%s: not a Phase-1 cabling map: slot %zu has FED %u, module %u, chip %u",
                map->path, entry, fed, module, index);
    const size_t skip = SKIP_COUNT_OFFSET + 4 + entry;
    out->slot[slot][PIXEL_SLOT_RAW_ID] = raw_id;
    out->slot[slot][PIXEL_SLOT_CHIP] = describe_chip(raw_id, module, index) |
                                       (map->bytes[BAD_OFFSET + entry] ? CHIP_BAD : 0) |
                                       (skip < map->size && map->bytes[skip] ? CHIP_SKIPPED : 0);
}

void pixel_read_cabling(hr_batch *batch, const char *path, pixel_cabling_out *slots)
{
    struct dump map;
    if (!dump_read(&map, batch, path, "a cabling map", SKIP_COUNT_OFFSET, 1) ||
        !hr_add_rows(batch, &slots->rows, 0, PIXEL_SLOTS))
        return;
    for (size_t slot = 0; slot < PIXEL_SLOTS; slot++)
        read_slot(batch, &map, slots, slot);
}

void pixel_read_fed_list(hr_batch *batch, const char *path, pixel_fed_list_out *listed)
{
    struct dump list;
    if (!dump_read(&list, batch, path, "a list of FEDs", 0, sizeof(uint32_t)))
        return;
    const uint32_t count = dump_u32(&list, 0);
    if (count == 0)
        hr_fail(batch, "%s: the list of FEDs is empty", list.path);
    bool is_listed[PIXEL_FEDS] = {false};
    for (size_t i = 0; i < count && hr_add_rows(batch, &listed->rows, 0, 1); i++) {
        const uint32_t fed_id = dump_u32(&list, 4 + 4 * i), fed = fed_id - PIXEL_FIRST_FED;
        if (fed >= PIXEL_FEDS || is_listed[fed]) {
            hr_fail(batch, "%s: FED %u is %s", list.path, fed_id,
                    fed >= PIXEL_FEDS ? "not a pixel FED (1200 to 1349)" : "listed twice");
            return;
        }
        is_listed[fed] = true;
        listed->fed_id[i] = (uint16_t)fed_id;
    }
}

static void run(hr_batch *batch, void *self)
{
    struct cabling *m = self;
    pixel_read_cabling(batch, m->file, &m->out.slots);
    pixel_read_fed_list(batch, m->fed_ids, &m->out.listed);
}

const hr_module pixel_cabling_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "cabling",
    .help = "The Phase-1 cabling map, in the format of pixeltrack-standalone",
    .fields = HR_FIELDS(fields),
    .run = run,
};
