/* lst.geometry: the outer tracker, from the files that CMSSW's LST reads. Each is a series of
 * little-endian records of 32-bit words, in any order and with no header. */
#include "../../common/directory.h"
#include "../modules.h"
#include "tracker.h"

#include <hetreco/math.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CENTROID_WORDS = 5, ORIENTATION_WORDS = 3, MAP_FILES = 4, LONGEST_LIST = 1000 };
enum { NOT_LISTED = 0 };

struct geometry {
    const char *directory;
    float pt_cut;
    struct lst_tracker out;
};

#define HR_SELF struct geometry
static const hr_field fields[] = {
    HR_PATH(directory, NULL, .help = "such as OT800_IT615_pt0.8, with pixelmap/ unpacked"),
    HR_PARAM(pt_cut, "0.8", .unit = "GeV", .range = "0.3..2",
             .help = "that the files were made for, as in the directory's name"),
    LST_TRACKER_FIELDS,
};

struct file {
    const char *path;
    const uint32_t *words;
    size_t count;
};

struct loading {
    hr_batch *batch;
    const char *directory;
    struct lst_tracker *tracker;
    struct lst_sensor *sensors;
    size_t sensor_count;
};

static bool read_records(const struct loading *l, struct file *file, const char *name,
                         size_t words_each)
{
    size_t bytes = 0;
    file->path = path_in(l->batch, l->directory, name);
    file->words = file->path ? (const void *)hr_read_file(l->batch, file->path, &bytes) : NULL;
    file->count = bytes / sizeof *file->words;
    if (file->words && (bytes == 0 || bytes % (words_each * sizeof *file->words) != 0))
        hr_fail(l->batch,
                "%s: truncated, or another kind of file: it has %zu bytes, but needs a "
                "positive multiple of %zu",
                file->path, bytes, words_each * sizeof *file->words);
    return file->words && !hr_failed(l->batch);
}

static const char *read_centroids(struct loading *l)
{
    struct file file;
    if (!read_records(l, &file, "sensor_centroids.bin", CENTROID_WORDS))
        return NULL;
    l->sensor_count = file.count / CENTROID_WORDS;
    HR_ZEROS(l->batch, l->sensors, l->sensor_count);
    if (!l->sensors)
        return NULL;
    for (size_t i = 0; i < l->sensor_count; i++) {
        const uint32_t *record = &file.words[i * CENTROID_WORDS];
        l->sensors[i].det_id = record[0];
        memcpy(l->sensors[i].centre, &record[1], sizeof l->sensors[i].centre);
        l->sensors[i].kind = (int32_t)record[4];
    }
    lst_sort_sensors(l->sensors, l->sensor_count);
    return file.path;
}

/* Returns whether the two numbers make sense. */
typedef bool orienter(struct lst_sensor *sensor, float first, float second);

static bool orient_in_disc(struct lst_sensor *sensor, float slope, float phi)
{
    sensor->slope = slope;
    sensor->phi = phi;
    return hr_is_finite(slope) && hr_abs(phi) < 7;
}

static bool orient_tilted(struct lst_sensor *sensor, float drdz, float slope)
{
    sensor->drdz = drdz;
    sensor->slope = slope;
    return hr_is_finite(slope) && drdz > 0.01f && drdz < 100;
}

static bool read_orientations(const struct loading *l, const char *name, orienter *orient)
{
    struct file file;
    if (!read_records(l, &file, name, ORIENTATION_WORDS))
        return false;
    for (size_t at = 0; at < file.count && !hr_failed(l->batch); at += ORIENTATION_WORDS) {
        const uint32_t det_id = file.words[at];
        const float first = hr_from_bits(file.words[at + 1]);
        const float second = hr_from_bits(file.words[at + 2]);
        struct lst_sensor *sensor = lst_find_sensor(l->sensors, l->sensor_count, det_id);
        if (!sensor)
            hr_fail(l->batch, "%s: sensor %u is not in sensor_centroids.bin", file.path, det_id);
        else if (!orient(sensor, first, second))
            hr_fail(l->batch, "%s: sensor %u has the impossible orientation %g, %g", file.path,
                    det_id, first, second);
    }
    return !hr_failed(l->batch);
}

/* The other files hold lists: a key, a length, and so many lower sensors. */

static size_t module_named(const struct loading *l, const struct file *file, uint32_t det_id)
{
    const struct lst_sensor *sensor = lst_find_sensor(l->sensors, l->sensor_count, det_id);
    const size_t module = sensor ? (size_t)(sensor - l->sensors) / 2 : 0;
    if (l->tracker->geometry.det_id[module] != det_id)
        hr_fail(l->batch, "%s: %u is not a lower sensor in sensor_centroids.bin", file->path,
                det_id);
    return module;
}

struct lists {
    struct file file;
    uint32_t *bodies; /* by key: where its sensors start in the file, or NOT_LISTED */
};

static void note_list(const struct loading *l, struct lists *lists, size_t at, size_t key,
                      size_t key_count)
{
    const struct file *file = &lists->file;
    if (key >= key_count)
        hr_fail(l->batch, "%s: the key %zu is not below %zu", file->path, key, key_count);
    else if (lists->bodies[key] != NOT_LISTED)
        hr_fail(l->batch, "%s: %u has two lists", file->path, file->words[at]);
    else if (at + 2 > file->count || file->words[at + 1] > file->count - at - 2)
        hr_fail(l->batch, "%s: truncated within the list of %u", file->path, file->words[at]);
    else if (file->words[at + 1] > LONGEST_LIST)
        hr_fail(l->batch, "%s: the list of %u has %u modules, but the limit is %d", file->path,
                file->words[at], file->words[at + 1], LONGEST_LIST);
    else
        lists->bodies[key] = (uint32_t)at + 2;
}

static bool read_lists(const struct loading *l, struct lists *lists, const char *name,
                       bool are_by_module)
{
    const struct file *file = &lists->file;
    const size_t key_count = are_by_module ? l->sensor_count / 2 : (size_t)2 * LST_SUPERBINS;
    lists->bodies = hr_scratch_filled(l->batch, key_count, sizeof *lists->bodies, NOT_LISTED);
    if (!read_records(l, &lists->file, name, 1))
        return false;
    for (size_t at = 0; at < file->count; at += 2 + (size_t)file->words[at + 1]) {
        const uint32_t key = file->words[at];
        note_list(l, lists, at, are_by_module ? module_named(l, file, key) : key, key_count);
        if (hr_failed(l->batch))
            return false;
    }
    return true;
}

/* Joins what each of the files lists under a key, and says where that is. */
static bool join_lists(const struct loading *l, const struct lists *files, size_t file_count,
                       size_t key, uint32_t range[2])
{
    uint16_t modules[MAP_FILES * LONGEST_LIST];
    size_t count = 0;
    for (const struct lists *lists = files; lists < files + file_count; lists++) {
        if (lists->bodies[key] == NOT_LISTED)
            continue;
        const uint32_t *sensors = &lists->file.words[lists->bodies[key]], length = sensors[-1];
        for (uint32_t i = 0; i < length; i++)
            modules[count++] = (uint16_t)module_named(l, &lists->file, sensors[i]);
    }
    return !hr_failed(l->batch) && lst_add_list(l->batch, l->tracker, modules, count, range);
}

static bool read_links(const struct loading *l)
{
    const lst_geometry_out *geometry = &l->tracker->geometry;
    struct lists links;
    bool is_fine = read_lists(l, &links, "module_connection_tracing_merged.bin", true);
    for (size_t module = 0; is_fine && module < geometry->rows.count; module++)
        is_fine = join_lists(l, &links, 1, module, geometry->links[module]);
    return is_fine;
}

static bool read_pixel_map(const struct loading *l, size_t kind)
{
    static const char *const kinds[LST_SEED_KINDS] = {"", "_pos", "_neg"};
    static const char *const parts[MAP_FILES] = {"layer1_subdet5", "layer2_subdet5",
                                                 "layer1_subdet4", "layer2_subdet4"};
    struct lists files[MAP_FILES];
    bool is_fine = true;
    for (size_t part = 0; is_fine && part < MAP_FILES; part++) {
        char name[64];
        snprintf(name, sizeof name, "pixelmap/pLS_map%s_%s.bin", kinds[kind], parts[part]);
        is_fine = read_lists(l, &files[part], name, false);
    }
    const size_t first_key = kind == LST_HIGH_PT ? LST_SUPERBINS : 0;
    uint32_t(*ranges)[2] = &l->tracker->pixel_map.modules[kind * LST_SUPERBINS];
    for (size_t bin = 0; is_fine && bin < LST_SUPERBINS; bin++)
        is_fine = join_lists(l, files, MAP_FILES, first_key + bin, ranges[bin]);
    return is_fine;
}

static bool has_pixel_maps(const struct loading *l)
{
    const char *folder = path_in(l->batch, l->directory, "pixelmap");
    if (folder && access(folder, F_OK) != 0)
        hr_fail(l->batch, "%s is missing; if pixelmap.tar.xz lies beside it, unpack that there",
                folder);
    return !hr_failed(l->batch);
}

static void check_name(hr_batch *batch, const struct geometry *m)
{
    const char *mark = strrchr(m->directory, '_');
    double named = 0;
    if (mark && strncmp(mark, "_pt", 3) == 0)
        named = strtod(mark + 3, NULL);
    if (named > 0 && (float)named != m->pt_cut)
        hr_warn(batch, "%s seems made for a cut of %g GeV, but pt_cut is %g", m->directory, named,
                m->pt_cut);
}

static void run(hr_batch *batch, void *self)
{
    struct geometry *m = self;
    struct loading l = {.batch = batch, .directory = m->directory, .tracker = &m->out};
    check_name(batch, m);
    const char *centroids = read_centroids(&l);
    bool is_fine =
        centroids && read_orientations(&l, "endcap_orientation.bin", orient_in_disc) &&
        read_orientations(&l, "tilted_barrel_orientation.bin", orient_tilted) &&
        lst_build_tracker(batch, &m->out, m->pt_cut, l.sensors, l.sensor_count, centroids) &&
        read_links(&l) && has_pixel_maps(&l);
    for (size_t kind = 0; is_fine && kind < LST_SEED_KINDS; kind++)
        is_fine = read_pixel_map(&l, kind);
}

const hr_module lst_geometry_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "geometry",
    .help = "The outer tracker, its links and the pixel maps, from the files of CMSSW's LST",
    .fields = HR_FIELDS(fields),
    .run = run,
};
