/* hgcal.layout: the dense channel index, from a module locator and the cell maps. */
#include "../modules.h"
#include "map_file.h"
#include "typecode.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BOARD_TYPES = 256, MAX_CHIPS = 16, SILICON_TYPE_LENGTH = 4 };

struct layout {
    const char *module_locator, *silicon_cell_map, *scintillator_cell_map, *calibration_offsets;
    struct {
        hgcal_modules_out modules;
        hgcal_cells_out cells;
    } out;
};

#define HR_SELF struct layout
static const hr_field fields[] = {
    HR_PATH(module_locator, NULL, .help = "the table of modules"),
    HR_PATH(silicon_cell_map, NULL, .help = "the table of each silicon board's channels"),
    HR_PATH(scintillator_cell_map, "", .help = "the same for tile boards"),
    HR_PATH(calibration_offsets, "", .help = "the cell around each calibration cell"),
    HR_OUTPUT(modules, hgcal_modules, ""),
    HR_OUTPUT(cells, hgcal_cells, ""),
};

struct cell {
    bool is_listed;
    int kind, u, v, inner;
};

struct board {
    const char *type;
    bool is_silicon;
    int channels;
    struct cell cells[2 * MAX_CHIPS * HGCAL_CHANNELS_PER_ERX];
};

/* In order of first appearance, which ranks them. */
struct boards {
    size_t count;
    struct board *types[MAX_BOARD_TYPES];
};

struct module {
    const char *typecode;
    size_t board;
    unsigned line;
    int plane, u, v, rotation, side, fed_id, capture_block, econd;
};

/* Returns boards->count if there is none. */
static size_t find_board(const struct boards *boards, const char *typecode)
{
    for (size_t i = 0; i < boards->count; i++) {
        const struct board *board = boards->types[i];
        const size_t length = board->is_silicon ? SILICON_TYPE_LENGTH : HGCAL_TYPECODE_SIZE;
        if (strncmp(board->type, typecode, length) == 0)
            return i;
    }
    return boards->count;
}

static struct board *board_of_row(struct boards *boards, struct map_file *map, bool is_silicon)
{
    const char *type = map_text(map, "Typecode");
    const size_t index = find_board(boards, type);
    if (index < boards->count)
        return boards->types[index];
    if (index == MAX_BOARD_TYPES)
        hr_fail(map->batch, "%s:%u: more than %d board types", map->path, map->line,
                MAX_BOARD_TYPES);
    struct board *board = hr_scratch_filled(map->batch, 1, sizeof *board, 0);
    if (!board)
        return NULL;
    board->type = type;
    board->is_silicon = is_silicon;
    boards->types[boards->count++] = board;
    return board;
}

static int channel_of_row(struct map_file *map)
{
    const int chip = map_integer(map, "ROC", 0, MAX_CHIPS - 1);
    const int half = map_integer(map, "HalfROC", 0, 1);
    return HGCAL_CHANNELS_PER_ERX * (2 * chip + half) +
           map_integer(map, "Seq", 0, HGCAL_CHANNELS_PER_ERX - 1);
}

/* A silicon map lists every channel, so a gap means that the file was cut or damaged, and every
 * later module's channels would shift. */
static void check_complete(struct map_file *map, const struct boards *boards)
{
    for (size_t i = 0; i < boards->count; i++)
        for (int channel = 0; channel < boards->types[i]->channels; channel++)
            if (!boards->types[i]->cells[channel].is_listed)
                hr_fail(map->batch, "%s: %s has no row for channel %d of its half chip %d",
                        map->path, boards->types[i]->type, channel % HGCAL_CHANNELS_PER_ERX,
                        channel / HGCAL_CHANNELS_PER_ERX);
}

static void read_cell_map(hr_batch *batch, struct boards *boards, const char *path, bool is_silicon)
{
    struct map_file map;
    if (!path || !map_open(&map, batch, path))
        return;
    for (struct board *board; map_next(&map) && (board = board_of_row(boards, &map, is_silicon));) {
        const int channel = channel_of_row(&map);
        struct cell *cell = &board->cells[channel];
        cell->is_listed = true;
        cell->kind = map_integer(&map, "t", -1, 2);
        cell->u = map_integer(&map, is_silicon ? "iu" : "iring", INT16_MIN, INT16_MAX);
        cell->v = map_integer(&map, is_silicon ? "iv" : "iphi", INT16_MIN, INT16_MAX);
        if (channel >= board->channels)
            board->channels = (channel / HGCAL_CHANNELS_PER_ERX + 1) * HGCAL_CHANNELS_PER_ERX;
    }
    if (is_silicon)
        check_complete(&map, boards);
}

static void read_offsets(hr_batch *batch, const struct boards *boards, const char *path)
{
    struct map_file map;
    if (!path || !map_open(&map, batch, path))
        return;
    while (map_next(&map)) {
        const size_t index = find_board(boards, map_text(&map, "Typecode"));
        const int channel = channel_of_row(&map);
        if (index == boards->count || channel >= boards->types[index]->channels)
            continue;
        struct board *board = boards->types[index];
        const int offset = map_integer(&map, "Offset", -channel, board->channels - 1 - channel);
        if (offset == 0 || !board->is_silicon || board->cells[channel].kind != 0)
            continue;
        struct cell *outer = &board->cells[channel + offset];
        if (outer->inner != 0 && outer->inner != -offset)
            hr_fail(batch, "%s:%u: the cell at this offset has a calibration cell already", path,
                    map.line);
        outer->inner = -offset;
    }
}

static void read_module(struct map_file *map, const struct boards *boards, struct module *module)
{
    module->line = map->line;
    module->typecode = map_text(map, "typecode");
    module->plane = map_integer(map, "plane", 1, HGCAL_MAX_PLANES);
    module->u = map_integer(map, "u", INT16_MIN, INT16_MAX);
    module->v = map_integer(map, "v", INT16_MIN, INT16_MAX);
    module->rotation = map_has(map, "irot") ? map_integer(map, "irot", INT8_MIN, INT8_MAX) : 0;
    module->side = map_integer(map, "zside", -1, 1);
    module->fed_id = map_integer(map, "fedid", 0, INT_MAX);
    module->capture_block = map_integer(map, "captureblockidx", 0, UINT8_MAX);
    module->econd = map_integer(map, "econdidx", 0, 11);
    module->board = find_board(boards, module->typecode);
    if (module->side == 0)
        hr_fail(map->batch, "%s:%u: zside is 0, but must be -1 or 1", map->path, map->line);
    if (strlen(module->typecode) >= HGCAL_TYPECODE_SIZE)
        hr_fail(map->batch, "%s:%u: a typecode may have at most %d characters", map->path,
                map->line, HGCAL_TYPECODE_SIZE - 1);
    if (module->board == boards->count)
        hr_fail(map->batch, "%s:%u: no cell map has the board type of '%s'", map->path, map->line,
                module->typecode);
}

static uint64_t address_of(const struct module *module)
{
    return (uint64_t)module->fed_id << 16 | (uint64_t)(module->capture_block << 8 | module->econd);
}

static int by_address(const void *a, const void *b)
{
    return (address_of(a) > address_of(b)) - (address_of(a) < address_of(b));
}

static int by_board_and_address(const void *a, const void *b)
{
    const struct module *first = a, *second = b;
    if (first->board != second->board)
        return first->board < second->board ? -1 : 1;
    return by_address(a, b);
}

static void check_addresses(hr_batch *batch, const char *path, struct module *modules, size_t count)
{
    qsort(modules, count, sizeof *modules, by_address);
    for (size_t i = 1; i < count; i++)
        if (address_of(&modules[i - 1]) == address_of(&modules[i]))
            hr_fail(batch, "%s:%u: line %u has the same fedid, captureblockidx and econdidx", path,
                    modules[i].line, modules[i - 1].line);
}

static int by_place(const void *a, const void *b)
{
    const struct module *first = a, *second = b;
    const int ours[] = {first->side, first->plane, first->u, first->v};
    const int theirs[] = {second->side, second->plane, second->u, second->v};
    return memcmp(ours, theirs, sizeof ours);
}

/* Test stands may not care where their modules are. */
static void warn_of_shared_place(hr_batch *batch, const char *path, struct module *modules,
                                 size_t count)
{
    qsort(modules, count, sizeof *modules, by_place);
    for (const struct module *next = modules + 1; next < modules + count; next++) {
        if (by_place(next - 1, next) != 0 || typecode_is_tile(next[-1].typecode) ||
            typecode_is_tile(next->typecode))
            continue;
        hr_warn(batch, "%s:%u: line %u has the same plane, u, v and zside, so DetIds may repeat",
                path, next->line, next[-1].line);
        return;
    }
}

static uint32_t detid_of(const struct module *module, const struct cell *cell)
{
    const int type = typecode_wafer_type(module->typecode);
    if (type < 0 || cell->kind < 0)
        return 0;
    const struct wafer wafer = {(uint32_t)type, (uint32_t)module->plane, module->side, module->u,
                                module->v};
    return detid_of_cell(wafer, cell->u, cell->v);
}

static void add_cells(hr_batch *batch, struct layout *m, const struct module *module,
                      const struct board *board)
{
    hgcal_cells_out *cells = &m->out.cells;
    const uint32_t first = cells->rows.count;
    if (!hr_add_rows(batch, &cells->rows, 0, (size_t)board->channels))
        return;
    for (uint32_t i = 0; i < (uint32_t)board->channels; i++) {
        const struct cell *cell = &board->cells[i];
        cells->module[first + i] = m->out.modules.rows.count - 1;
        cells->erx[first + i] = (uint8_t)(i / HGCAL_CHANNELS_PER_ERX);
        cells->kind[first + i] = (int8_t)(cell->is_listed ? cell->kind : -1);
        cells->u[first + i] = (int16_t)cell->u;
        cells->v[first + i] = (int16_t)cell->v;
        cells->detid[first + i] = board->is_silicon ? detid_of(module, cell) : 0;
        cells->inner[first + i] = (int16_t)cell->inner;
    }
}

static void add_module(hr_batch *batch, struct layout *m, const struct module *module,
                       const struct board *board)
{
    hgcal_modules_out *modules = &m->out.modules;
    const uint32_t row = modules->rows.count;
    if (!hr_add_rows(batch, &modules->rows, 0, 1))
        return;
    memcpy(modules->typecode[row], module->typecode, strlen(module->typecode));
    modules->first_channel[row] = m->out.cells.rows.count;
    modules->channels[row] = (uint32_t)board->channels;
    modules->plane[row] = (uint8_t)module->plane;
    modules->u[row] = (int16_t)module->u;
    modules->v[row] = (int16_t)module->v;
    modules->rotation[row] = (int8_t)module->rotation;
    modules->side[row] = (int8_t)module->side;
    modules->fed_id[row] = (uint32_t)module->fed_id;
    modules->capture_block[row] = (uint8_t)module->capture_block;
    modules->econd[row] = (uint8_t)module->econd;
    add_cells(batch, m, module, board);
}

static void run(hr_batch *batch, void *self)
{
    struct layout *m = self;
    struct boards boards = {0};
    read_cell_map(batch, &boards, m->silicon_cell_map, true);
    read_cell_map(batch, &boards, m->scintillator_cell_map, false);
    read_offsets(batch, &boards, m->calibration_offsets);

    struct map_file map;
    if (!map_open(&map, batch, m->module_locator))
        return;
    struct module *modules = hr_scratch(batch, map.most_rows, sizeof *modules);
    size_t count = 0;
    while (map_next(&map))
        read_module(&map, &boards, &modules[count++]);
    if (count == 0)
        hr_fail(batch, "%s: the file lists no module", m->module_locator);
    if (hr_failed(batch))
        return;
    check_addresses(batch, m->module_locator, modules, count);
    warn_of_shared_place(batch, m->module_locator, modules, count);
    qsort(modules, count, sizeof *modules, by_board_and_address);
    for (size_t i = 0; i < count; i++)
        add_module(batch, m, &modules[i], boards.types[modules[i].board]);
}

const hr_module hgcal_layout_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "layout",
    .help = "Modules and cells, from CMS's map files",
    .fields = HR_FIELDS(fields),
    .run = run,
};
