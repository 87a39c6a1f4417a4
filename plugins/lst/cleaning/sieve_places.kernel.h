/* The sieve for rows that are near in eta and phi. Its keys are square cells. */
#ifndef PLUGINS_LST_SIEVE_PLACES_KERNEL_H
#define PLUGINS_LST_SIEVE_PLACES_KERNEL_H

#include "sieve.kernel.h"

/* Within these bounds a cell's number is positive, and rounding is far below the margin. */
enum { MOST_CELLS_IN_PHI = 256, MOST_ANGLE = 16, CELL_AT_ZERO = 4 * MOST_CELLS_IN_PHI };

struct sieve_grid {
    const float *eta, *phi;
    uint32_t cells_in_phi; /* a power of two */
    float cells_per_radian;
    float reach; /* in cells: less than one */
};

HR_FUNCTION struct sieve_grid grid_of(const struct contest *c, const float *eta, const float *phi,
                                      float reach)
{
    uint32_t strays = 0;
    HR_EACH_SIMD (row, c->event)
        strays |= hr_abs(eta[row]) + hr_abs(phi[row]) < (float)MOST_ANGLE ? 0 : 1;
    give_up_if(c, strays || reach > 1);
    const float turn = 2 * (float)HR_PI, margin = 0.01f;
    uint32_t cells = MOST_CELLS_IN_PHI;
    while (cells > 1 && reach * (float)cells / turn > 1 - 2 * margin)
        cells /= 2;
    const float scale = (float)cells / turn;
    return (struct sieve_grid){eta, phi, cells, scale, reach * scale + margin};
}

HR_FUNCTION uint32_t cell_at(struct sieve_grid grid, float angle, float cells_further)
{
    return (uint32_t)(int32_t)(angle * grid.cells_per_radian +
                               ((float)CELL_AT_ZERO + cells_further));
}

/* The odd stride spreads the rings of cells over the table. */
HR_FUNCTION uint32_t key_of_cell(struct sieve_grid grid, uint32_t eta_cell, uint32_t phi_cell)
{
    return eta_cell * (grid.cells_in_phi + 7) + (phi_cell & (grid.cells_in_phi - 1));
}

HR_FUNCTION void post_around(struct contest *c, struct sieve_grid grid, uint32_t row,
                             uint64_t weakness)
{
    const uint32_t last_eta = cell_at(grid, grid.eta[row], grid.reach);
    const uint32_t last_phi = cell_at(grid, grid.phi[row], grid.reach);
    for (uint32_t eta = cell_at(grid, grid.eta[row], -grid.reach); eta <= last_eta; eta++)
        for (uint32_t phi = cell_at(grid, grid.phi[row], -grid.reach); phi <= last_phi; phi++)
            post(c, key_of_cell(grid, eta, phi), row, weakness);
}

/* Has each row in doubt meet the players within reach. */
HR_FUNCTION void sieve_by_place(struct contest *c, struct sieve_grid grid, enum contest_kind kind,
                                dedup_rule *beats)
{
    const struct sieve *s = c->sieve;
    if (has_given_up(c))
        return;
    clear_table(c, 2, 0);
    for (uint32_t k = 0; k < c->doubtful; k++)
        post_around(c, grid, s->doubtful[k], kind == RANKED ? s->weakness[s->doubtful[k]] : 0);
    for (uint32_t k = 0; k < c->players; k++) {
        const uint32_t row = s->players[k];
        const uint32_t eta = cell_at(grid, grid.eta[row], 0), phi = cell_at(grid, grid.phi[row], 0);
        call_at(c, key_of_cell(grid, eta, phi), row, kind == RANKED ? s->weakness[row] : 0);
    }
    meet_postings(c, kind, beats);
}

#endif
