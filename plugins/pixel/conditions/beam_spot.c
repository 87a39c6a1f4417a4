/* pixel.beam_spot: where the beams meet, from beamspot.bin. */
#include "../modules.h"
#include "dump.h"
#include "readers.h"

/* The position comes first. Widths, slopes and optics follow, which hits do not need. */
enum { FILE_BYTES = 11 * sizeof(float) };

struct beam_spot {
    const char *file;
    struct {
        pixel_beam_spot_out beam_spot;
    } out;
};

#define HR_SELF struct beam_spot
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "beamspot.bin"),
    HR_OUTPUT(beam_spot, pixel_beam_spot, ""),
};

void pixel_read_beam_spot(hr_batch *batch, const char *path, pixel_beam_spot_out *beam_spot)
{
    struct dump file;
    if (!dump_load(&file, batch, path) || !dump_has_size(&file, batch, "a beam spot", FILE_BYTES) ||
        !hr_add_rows(batch, &beam_spot->rows, 0, 1))
        return;
    for (size_t axis = PIXEL_X; axis <= PIXEL_Z; axis++) {
        const float value = beam_spot->position[0][axis] = dump_f32(&file, axis * sizeof(float));
        if (!(hr_abs(value) <= LONGEST_LENGTH))
            hr_fail(batch, "%s: the beam spot's %c is %g, which is not within %g cm", path,
                    "xyz"[axis], value, LONGEST_LENGTH);
    }
}

static void run(hr_batch *batch, void *self)
{
    struct beam_spot *m = self;
    pixel_read_beam_spot(batch, m->file, &m->out.beam_spot);
}

const hr_module pixel_beam_spot_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "beam_spot",
    .help = "The beam spot, in the format of pixeltrack-standalone",
    .fields = HR_FIELDS(fields),
    .run = run,
};
