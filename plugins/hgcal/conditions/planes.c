/* hgcal.planes: where the layers stand. */
#include "../hgcal.h"
#include "../modules.h"

#include <hetreco/io.h>

struct planes {
    float z[HGCAL_MAX_PLANES];
    uint32_t count;
    float wafer_size, wafer_pitch;
    struct {
        hgcal_planes_out planes;
    } out;
};

#define HR_SELF struct planes
static const hr_field fields[] = {
    HR_LIST(z, count, NULL, .unit = "cm", .range = "0..1e5",
            .help = "from plane 1 on; hits on the -z side get the negative"),
    HR_PARAM(wafer_size, "16.744", .unit = "cm", .range = "1..100", .help = "from flat to flat"),
    HR_PARAM(wafer_pitch, "16.744", .unit = "cm", .range = "1..100",
             .help = "from centre to centre"),
    HR_OUTPUT(planes, hgcal_planes, ""),
};

static void run(hr_batch *batch, void *self)
{
    struct planes *m = self;
    hgcal_planes_out *planes = &m->out.planes;
    hr_add_rows(batch, &planes->rows, 0, m->count);
    for (size_t i = 0; i < planes->rows.count; i++) {
        planes->z[i] = m->z[i];
        planes->wafer_size[i] = m->wafer_size;
        planes->wafer_pitch[i] = m->wafer_pitch;
    }
}

const hr_module hgcal_planes_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "planes",
    .help = "The z of each layer, and the size of its lattice",
    .fields = HR_FIELDS(fields),
    .run = run,
};
