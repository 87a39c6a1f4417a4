/* pixel.gains: a gain and a pedestal for each half column, from gain.bin. */
#include "gains.h"
#include "../modules.h"
#include "dump.h"
#include "readers.h"

#include <hetreco/math.h>

enum {
    RANGES_OFFSET = 8,
    RANGE_SIZE = 12, /* begin, end, columns */
    LEAST_PEDESTAL_OFFSET = 24008,
    LEAST_GAIN_OFFSET = 24016,
    PEDESTAL_STEP_OFFSET = 24024,
    GAIN_STEP_OFFSET = 24028,
    BLOCK_ROWS_OFFSET = 24032,
    DEAD_CODE_OFFSET = 24040,
    NOISY_CODE_OFFSET = 24044,
    PAYLOAD_SIZE_OFFSET = 24048,
    PAYLOAD_OFFSET = 24052,
    MODULE_BYTES = sizeof(uint16_t) * PIXEL_COLUMNS * 2,
};

struct gains {
    const char *file;
    struct {
        pixel_gains_out gains;
        pixel_gain_scale_out scale;
    } out;
};

#define HR_SELF struct gains
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "gain.bin"),
    HR_OUTPUT(gains, pixel_gains, ""),
    HR_OUTPUT(scale, pixel_gain_scale, ""),
};

static float read_finite(hr_batch *batch, const struct dump *file, size_t offset, const char *what)
{
    const float value = dump_f32(file, offset);
    if (!hr_is_finite(value))
        hr_fail(batch, "%s: the %s is not a finite number", file->path, what);
    return value;
}

static void read_scale(hr_batch *batch, const struct dump *file, const pixel_gain_scale_out *scale)
{
    *scale->least_gain = read_finite(batch, file, LEAST_GAIN_OFFSET, "least gain");
    *scale->gain_step = read_finite(batch, file, GAIN_STEP_OFFSET, "gain step");
    *scale->least_pedestal = read_finite(batch, file, LEAST_PEDESTAL_OFFSET, "least pedestal");
    *scale->pedestal_step = read_finite(batch, file, PEDESTAL_STEP_OFFSET, "pedestal step");
    *scale->dead_code = (uint16_t)hr_min(dump_u32(file, DEAD_CODE_OFFSET), UINT16_MAX);
    *scale->noisy_code = (uint16_t)hr_min(dump_u32(file, NOISY_CODE_OFFSET), UINT16_MAX);
    if (dump_u32(file, BLOCK_ROWS_OFFSET) != PIXEL_CHIP_ROWS)
        hr_fail(batch, "%s: gains are averaged over %u rows; only Phase-1's %d is supported",
                file->path, dump_u32(file, BLOCK_ROWS_OFFSET), PIXEL_CHIP_ROWS);
}

static void read_module(hr_batch *batch, const struct dump *file, size_t module, uint16_t *codes)
{
    const size_t range = RANGES_OFFSET + RANGE_SIZE * module;
    const size_t begin = dump_u32(file, range), end = dump_u32(file, range + 4);
    const uint32_t columns = dump_u32(file, range + 8);
    if (columns == PIXEL_COLUMNS && end == begin + MODULE_BYTES &&
        end <= file->size - PAYLOAD_OFFSET)
        memcpy(codes, file->bytes + PAYLOAD_OFFSET + begin, MODULE_BYTES);
    else
        hr_fail(batch,
                "%s: not Phase-1 gains: module %zu has %u columns in bytes %zu to %zu of %zu",
                file->path, module, columns, begin, end, file->size - PAYLOAD_OFFSET);
}

void pixel_read_gains(hr_batch *batch, const char *path, pixel_gains_out *gains,
                      pixel_gain_scale_out *scale)
{
    struct dump file;
    if (!dump_read(&file, batch, path, "a gain file", PAYLOAD_SIZE_OFFSET, 1) ||
        !hr_add_rows(batch, &scale->rows, 0, 1) ||
        !hr_add_rows(batch, &gains->rows, 0, PIXEL_GAIN_BLOCKS))
        return;
    read_scale(batch, &file, scale);
    for (uint32_t module = 0; module < PIXEL_MODULES; module++)
        read_module(batch, &file, module, &gains->codes[gain_block(module, 0, 0)]);
}

static void run(hr_batch *batch, void *self)
{
    struct gains *m = self;
    pixel_read_gains(batch, m->file, &m->out.gains, &m->out.scale);
}

const hr_module pixel_gains_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "gains",
    .help = "Phase-1 gains and pedestals, in the format of pixeltrack-standalone",
    .fields = HR_FIELDS(fields),
    .run = run,
};
