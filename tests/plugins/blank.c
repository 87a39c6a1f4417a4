/* A third party's conditions: any number of zeroed rows, for each of the detectors' types that has
 * a rule on that number. Each module is named for its type. */
#include "../../plugins/ecal/pulse_tables.h"
#include "../../plugins/hgcal/hgcal.h"
#include "../../plugins/hgcal/raw/readout.h"
#include "../../plugins/lst/conditions/maps.h"
#include "../../plugins/pixel/conditions/cabling.h"

#include <hetreco/io.h>

/* Every view begins with its rows, and goes on with a pointer for each column. */
struct blank {
    uint32_t rows;
    struct {
        hr_rows rows;
        void *columns[16];
    } table;
};

static void run(hr_batch *batch, void *self)
{
    struct blank *m = self;
    hr_add_rows(batch, &m->table.rows, 0, m->rows);
}

#define HR_SELF struct blank
#define BLANK(product)                                                                            \
    &(const hr_module)                                                                            \
    {                                                                                             \
        .size = sizeof(hr_module), .kind = HR_KIND_CONDITIONS, .name = #product, .help = "Zeros", \
        .fields = HR_FIELDS(((const hr_field[]){HR_PARAM(rows, NULL, .help = "how many"),         \
                                                {.kind = HR_FIELD_OUTPUT,                         \
                                                 .name = "out.table",                             \
                                                 .offset = offsetof(struct blank, table),         \
                                                 .size = sizeof(product##_out),                   \
                                                 .type = &product##_type,                         \
                                                 .fallback = ""}})),                              \
        .run = run                                                                                \
    }

static const hr_module *const modules[] = {
    BLANK(ecal_calibration), BLANK(ecal_pulse_model),    BLANK(hgcal_calibration),
    BLANK(hgcal_crc_table),  BLANK(hgcal_energy_scales), BLANK(hgcal_time_calibration),
    BLANK(lst_pixel_map),    BLANK(lst_pt_cut),          BLANK(pixel_beam_spot),
    BLANK(pixel_cabling),    BLANK(pixel_fed_list),      BLANK(pixel_gain_scale),
    BLANK(pixel_gains),      BLANK(pixel_geometry),
};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "blank",
    .version = "1",
    .modules = HR_MODULES(modules),
};
