/* What the parts of lst.generator share. */
#ifndef PLUGINS_LST_SIMULATION_H
#define PLUGINS_LST_SIMULATION_H

#include "surfaces.h"

#include <hetreco/generator.h>

enum { LST_NO_PARTICLE = -1 };

struct simulated {
    lst_hits_out hits;
    lst_seeds_out seeds;
    lst_particles_out particles;
    lst_truth_labels_out hit_truth, pixel_hit_truth;
};

/* A cell that has fired. */
struct deposit {
    uint32_t address; /* sensor, row and column, from the top bit down */
    int32_t particle;
};

/* One event on its way. */
struct simulation {
    hr_batch *batch;
    const lst_geometry *geometry;
    struct surfaces surfaces;
    struct simulated *out;

    uint32_t event, first_particle, first_pixel_hit;
    hr_random random;
    struct deposit *deposits; /* with twice the capacity, for sorting */
    size_t deposit_count, deposit_capacity;
};

/* Multiple scattering in one layer. */
static inline void lst_scatter(hr_random *random, struct trajectory *t)
{
    const float angle_at_1_gev = 0.0025f, sigma = angle_at_1_gev / trajectory_pt(t);
    const float turn = hr_random_bell(random, sigma), secant = hr_sqrt(1 + turn * turn);
    trajectory_turn(t, 1 / secant, turn / secant);
    t->cot += hr_random_bell(random, sigma * hr_sqrt(1 + t->cot * t->cot));
}

/* Takes a particle through an ideal pixel detector, and adds its hits and seeds there. */
void lst_simulate_seeds(struct simulation *s, struct trajectory *t, int32_t particle);

/* Notes a crossing, and background hits on the same sensor. */
void lst_deposit(struct simulation *s, struct crossing crossing, int32_t particle);

/* Turns the event's deposits into hits with their truth, and forgets them. */
void lst_read_out(struct simulation *s);

#endif
