/* pixel.data_directory: all the conditions of a pixeltrack-standalone data directory. */
#include "../modules.h"
#include "detector.h"
#include "readers.h"

#include <hetreco/io.h>

#include <stdio.h>
#include <string.h>

struct data_directory {
    const char *directory, *cabling, *fed_ids, *gains, *geometry, *beam_spot;
    struct pixel_detector out;
};

#define HR_SELF struct data_directory
static const hr_field fields[] = {
    HR_PATH(directory, NULL, .help = "holds the files below"),
    HR_PATH(cabling, "", .help = "default: the directory's cablingMap.bin"),
    HR_PATH(fed_ids, "", .help = "default: its fedIds.bin"),
    HR_PATH(gains, "", .help = "default: its gain.bin"),
    HR_PATH(geometry, "", .help = "default: its cpefast.bin"),
    HR_PATH(beam_spot, "", .help = "default: its beamspot.bin"),
    PIXEL_DETECTOR_FIELDS,
};

static void default_to(hr_setup *setup, const char *key, const char *directory, const char *name)
{
    const size_t size = strlen(directory) + strlen(name) + sizeof "/";
    char *path = hr_setup_memory(setup, size, 1);
    if (!path)
        return;
    snprintf(path, size, "%s/%s", directory, name);
    hr_default(setup, key, path);
}

/* Each file gets a key, so that the core knows it: shards then notice if it changes. */
static void setup(hr_setup *setup, void *self)
{
    const struct data_directory *m = self;
    default_to(setup, "cabling", m->directory, "cablingMap.bin");
    default_to(setup, "fed_ids", m->directory, "fedIds.bin");
    default_to(setup, "gains", m->directory, "gain.bin");
    default_to(setup, "geometry", m->directory, "cpefast.bin");
    default_to(setup, "beam_spot", m->directory, "beamspot.bin");
}

static void run(hr_batch *batch, void *self)
{
    struct data_directory *m = self;
    pixel_read_cabling(batch, m->cabling, &m->out.slots);
    pixel_read_fed_list(batch, m->fed_ids, &m->out.listed);
    pixel_read_gains(batch, m->gains, &m->out.gains, &m->out.scale);
    pixel_read_geometry(batch, m->geometry, &m->out.geometry);
    pixel_read_beam_spot(batch, m->beam_spot, &m->out.beam_spot);
}

const hr_module pixel_data_directory_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "data_directory",
    .help =
        "Cabling, gains, geometry and beam spot, from a data directory of pixeltrack-standalone",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
};
