/* pixel.geometry: where each module is, and how its charge drifts, from cpefast.bin. */
#include "../modules.h"
#include "dump.h"
#include "readers.h"

struct file_header {
    float barrel_thickness, endcap_thickness, pitch[2];
    uint32_t modules;
};

struct module_record {
    uint8_t is_barrel, is_positive_z;
    uint16_t layer, module_id, padding;
    uint32_t raw_id;
    float lorentz_shift[2], lorentz_width[2], origin[3];
    float errors[2][3]; /* by axis: of a long cluster, one pixel, and one big pixel */
    float centre[3], rotation[9];
};
_Static_assert(sizeof(struct module_record) == 112, "as in the file");

enum {
    TRACKING_BYTES = 3720, /* at the end: average ladders, and the modules of each layer */
    FILE_BYTES =
        sizeof(struct file_header) + PIXEL_MODULES * sizeof(struct module_record) + TRACKING_BYTES,
};

static const float SHORTEST_LENGTH = 1e-4f;

struct geometry {
    const char *file;
    struct {
        pixel_geometry_out geometry;
    } out;
};

#define HR_SELF struct geometry
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "cpefast.bin"),
    HR_OUTPUT(geometry, pixel_geometry, ""),
};

static void store_module(const pixel_geometry_out *out, size_t module,
                         const struct file_header *header, const struct module_record *record)
{
    memcpy(out->centre[module], record->centre, sizeof record->centre);
    memcpy(out->rotation[module], record->rotation, sizeof record->rotation);
    memcpy(out->origin[module], record->origin, sizeof record->origin);
    out->thickness[module] =
        record->is_barrel ? header->barrel_thickness : header->endcap_thickness;
    for (int axis = PIXEL_X; axis <= PIXEL_Y; axis++) {
        out->pitch[module][axis] = header->pitch[axis];
        out->lorentz_shift[module][axis] = record->lorentz_shift[axis];
        out->lorentz_width[module][axis] = record->lorentz_width[axis];
        out->error_long[module][axis] = record->errors[axis][0];
        out->error_single[module][axis] = record->errors[axis][1];
        out->error_big[module][axis] = record->errors[axis][2];
    }
}

/* Within these ranges, every hit's numbers are finite. */
static void check_module(hr_batch *batch, const char *path, const pixel_geometry_out *g,
                         size_t module)
{
    const float most = LONGEST_LENGTH, distance = hr_abs(g->origin[module][PIXEL_Z]);
    const struct quantity {
        const char *name;
        const float *values;
        size_t count;
        float low, high;
    } quantities[] = {
        {"centre", g->centre[module], 3, -most, most},
        {"rotation", g->rotation[module], 9, -1.001f, 1.001f},
        {"origin", g->origin[module], 3, -most, most},
        {"plane's distance from the origin", &distance, 1, SHORTEST_LENGTH, most},
        {"thickness", &g->thickness[module], 1, SHORTEST_LENGTH, most},
        {"pitch", g->pitch[module], 2, SHORTEST_LENGTH, most},
        {"Lorentz shift", g->lorentz_shift[module], 2, -most, most},
        {"Lorentz width", g->lorentz_width[module], 2, -most, most},
        {"error of long clusters", g->error_long[module], 2, 0, most},
        {"error of single pixels", g->error_single[module], 2, 0, most},
        {"error of big pixels", g->error_big[module], 2, 0, most},
    };
    for (const struct quantity *q = quantities; q < quantities + HR_COUNT(quantities); q++)
        for (const float *value = q->values; value < q->values + q->count; value++)
            if (!(*value >= q->low && *value <= q->high))
                hr_fail(batch, "%s: module %zu: the %s has %g, which is not from %g to %g", path,
                        module, q->name, *value, q->low, q->high);
}

void pixel_read_geometry(hr_batch *batch, const char *path, pixel_geometry_out *geometry)
{
    struct dump file;
    if (!dump_load(&file, batch, path) ||
        !dump_has_size(&file, batch, "a Phase-1 geometry", FILE_BYTES) ||
        !hr_add_rows(batch, &geometry->rows, 0, PIXEL_MODULES))
        return;
    struct file_header header;
    memcpy(&header, file.bytes, sizeof header);
    if (header.modules != PIXEL_MODULES)
        hr_fail(batch, "%s: not a Phase-1 geometry: it has %u modules", path, header.modules);
    for (size_t module = 0; module < PIXEL_MODULES; module++) {
        struct module_record record;
        memcpy(&record, file.bytes + sizeof header + module * sizeof record, sizeof record);
        if (record.module_id != module)
            hr_fail(batch, "%s: module %u stands in the place of %zu", path, record.module_id,
                    module);
        store_module(geometry, module, &header, &record);
        check_module(batch, path, geometry, module);
    }
}

static void run(hr_batch *batch, void *self)
{
    struct geometry *m = self;
    pixel_read_geometry(batch, m->file, &m->out.geometry);
}

const hr_module pixel_geometry_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "geometry",
    .help = "Phase-1 module positions, Lorentz drifts and hit errors, in the format of "
            "pixeltrack-standalone",
    .fields = HR_FIELDS(fields),
    .run = run,
};
