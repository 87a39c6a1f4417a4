/* pixel.data_directory: all the conditions of a pixeltrack-standalone data directory. */
#include "../../common/directory.h"
#include "../modules.h"
#include "detector.h"
#include "readers.h"

struct data_directory {
    const char *directory;
    struct pixel_detector out;
};

#define HR_SELF struct data_directory
static const hr_field fields[] = {
    HR_PATH(directory, NULL,
            .help = "with cablingMap.bin, fedIds.bin, gain.bin, cpefast.bin and beamspot.bin"),
    PIXEL_DETECTOR_FIELDS,
};

static void run(hr_batch *batch, void *self)
{
    struct data_directory *m = self;
    const char *directory = m->directory;
    struct pixel_detector *out = &m->out;
    pixel_read_cabling(batch, path_in(batch, directory, "cablingMap.bin"), &out->slots);
    pixel_read_fed_list(batch, path_in(batch, directory, "fedIds.bin"), &out->listed);
    pixel_read_gains(batch, path_in(batch, directory, "gain.bin"), &out->gains, &out->scale);
    pixel_read_geometry(batch, path_in(batch, directory, "cpefast.bin"), &out->geometry);
    pixel_read_beam_spot(batch, path_in(batch, directory, "beamspot.bin"), &out->beam_spot);
}

const hr_module pixel_data_directory_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "data_directory",
    .help =
        "Cabling, gains, geometry and beam spot, from a data directory of pixeltrack-standalone",
    .fields = HR_FIELDS(fields),
    .run = run,
};
