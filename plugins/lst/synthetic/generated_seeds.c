/* The generator's pixel detector: ideal cylinders and discs. A seed is the helix through the ends
 * of a run of a particle's hits, with a smeared curvature. */
#include "simulation.h"

/* In cm. */
static const float barrel_radii[] = {3, 6.2f, 10.5f, 14.65f};
static const float disc_z[] = {25, 32, 41, 52, 66, 84, 109, 140, 175, 201, 231, 265};
static const float BARREL_HALF_LENGTH = 20, DISC_INNER_RADIUS = 3, DISC_OUTER_RADIUS = 16;
static const float RESOLUTION = 0.0015f, WRONG_HIT_DISTANCE = 0.03f, LEAST_CHORD = 0.5f;

enum { MOST_HITS = HR_COUNT(barrel_radii) + HR_COUNT(disc_z) };

static const float LEAST_PT = 0.5f, LARGEST_PT = 1e4f; /* GeV, as measured */
static const float HIT_EFFICIENCY = 0.99f, ETA_ERROR = 0.003f;
static const float TRIPLET_CHANCE = 0.22f, WRONG_HIT_CHANCE = 0.14f;

/* Where modules overlap, a particle has two hits in a layer, and seeds with each. */
static const float BARREL_OVERLAP = 0.08f, DISC_OVERLAP = 0.3f;

struct pixel_hit {
    float x, y, z;
    uint32_t number;
    bool has_twin; /* with the next number */
};

struct pixel_track {
    int32_t particle;
    float curvature, cot;
    uint32_t count;
    struct pixel_hit hits[MOST_HITS];
};

static uint32_t number_hit(struct simulation *s, int32_t particle)
{
    lst_truth_labels_out *truth = &s->out->pixel_hit_truth;
    const uint32_t row = truth->rows.count;
    if (hr_add_rows(s->batch, &truth->rows, s->event, 1))
        truth->particle[row] = particle;
    return row - s->first_pixel_hit;
}

static void cross_layer(struct simulation *s, struct pixel_track *track, struct trajectory *t,
                        float overlap)
{
    if (hr_random_chance(&s->random, HIT_EFFICIENCY)) {
        struct pixel_hit *hit = &track->hits[track->count++];
        *hit = (struct pixel_hit){t->x, t->y, t->z, number_hit(s, track->particle), false};
        hit->has_twin = hr_random_chance(&s->random, overlap);
        if (hit->has_twin)
            number_hit(s, track->particle);
    }
    lst_scatter(&s->random, t);
}

static void cross_barrel(struct simulation *s, struct pixel_track *track, struct trajectory *t)
{
    for (size_t layer = 0; layer < HR_COUNT(barrel_radii); layer++) {
        const float path = trajectory_path_to_radius(t, barrel_radii[layer]);
        if (hr_abs(t->z + path * t->cot) > BARREL_HALF_LENGTH)
            return;
        if (path > 0) {
            *t = trajectory_after(*t, path);
            cross_layer(s, track, t, BARREL_OVERLAP);
        }
    }
}

static void cross_discs(struct simulation *s, struct pixel_track *track, struct trajectory *t)
{
    for (size_t disc = 0; disc < HR_COUNT(disc_z); disc++) {
        const float path = trajectory_path_to_z(t, t->cot < 0 ? -disc_z[disc] : disc_z[disc]);
        if (path <= 0)
            continue;
        const struct trajectory there = trajectory_after(*t, path);
        const bool has_turned_back = path * hr_abs(t->curvature) > (float)(HR_PI / 2);
        if (trajectory_radius(&there) > DISC_OUTER_RADIUS || has_turned_back)
            return;
        if (trajectory_radius(&there) > DISC_INNER_RADIUS) {
            *t = there;
            cross_layer(s, track, t, DISC_OVERLAP);
        }
    }
}

/* Scattering gives an error in proportion, which is larger forward, and the hits a constant one. */
static float curvature_error(const struct pixel_track *track)
{
    const float scattering =
        hr_min(0.025f + 0.007f * hr_abs(track->cot), 0.055f) * track->curvature;
    const float measurement = 0.005f * GEV_PER_CM;
    return hr_hypot(scattering, measurement);
}

static struct pixel_hit smeared(hr_random *random, struct pixel_hit hit, float sigma)
{
    hit.x += hr_random_bell(random, sigma);
    hit.y += hr_random_bell(random, sigma);
    hit.z += hr_random_bell(random, sigma);
    return hit;
}

/* The state at the second hit. */
static struct trajectory helix_through(struct pixel_hit first, struct pixel_hit last,
                                       float curvature)
{
    const float dx = last.x - first.x, dy = last.y - first.y;
    const float chord = hr_max(hr_hypot(dx, dy), LEAST_CHORD);
    const float half_turn = lst_half_turn(chord, curvature), phi = hr_atan2(dy, dx) + half_turn;
    const float cot = (last.z - first.z) * curvature / (2 * half_turn);
    return (struct trajectory){last.x, last.y, last.z, hr_cos(phi), hr_sin(phi), cot, curvature};
}

static void set_parameters(const lst_seeds_out *seeds, uint32_t row, const struct trajectory *last,
                           float error)
{
    const struct trajectory first = trajectory_nearest_the_beam(last);
    const float pt = trajectory_pt(last);
    seeds->px[row] = pt * first.cos;
    seeds->py[row] = pt * first.sin;
    seeds->pz[row] = seeds->last_pz[row] = pt * last->cot;
    seeds->dxy[row] = trajectory_left(&first);
    seeds->dz[row] = first.z;
    seeds->pt_err[row] = pt * error / hr_abs(last->curvature);
    seeds->eta_err[row] = ETA_ERROR;
    seeds->last_x[row] = last->x;
    seeds->last_y[row] = last->y;
    seeds->last_z[row] = last->z;
    seeds->last_px[row] = pt * last->cos;
    seeds->last_py[row] = pt * last->sin;
    seeds->charge[row] = last->curvature < 0 ? 1 : -1;
}

/* `twin` is the hit whose twin it takes, or `count` for none. */
static void add_seed(struct simulation *s, const struct pixel_track *track,
                     const struct pixel_hit *hits, uint32_t count, uint32_t twin)
{
    lst_seeds_out *seeds = &s->out->seeds;
    const uint32_t row = seeds->rows.count;
    const float error = curvature_error(track);
    const float curvature = track->curvature + hr_random_bell(&s->random, error);
    const float inverse_pt = hr_abs(curvature) / GEV_PER_CM;
    if (inverse_pt > 1 / LEAST_PT || inverse_pt < 1 / LARGEST_PT ||
        !hr_add_rows(s->batch, &seeds->rows, s->event, 1))
        return;
    seeds->n_hits[row] = (uint8_t)count;
    for (uint32_t slot = 0; slot < LST_PLS_HITS; slot++) {
        const uint32_t hit = hr_min(slot, count - 1);
        seeds->hits[row][slot] = hits[hit].number + (hit == twin);
    }
    const bool is_wrong = hr_random_chance(&s->random, WRONG_HIT_CHANCE);
    if (is_wrong)
        seeds->hits[row][0] = number_hit(s, LST_NO_PARTICLE);
    const struct pixel_hit first =
        smeared(&s->random, hits[0], is_wrong ? WRONG_HIT_DISTANCE : RESOLUTION);
    const struct trajectory last =
        helix_through(first, smeared(&s->random, hits[count - 1], RESOLUTION), curvature);
    set_parameters(seeds, row, &last, error);
}

static void add_run(struct simulation *s, const struct pixel_track *track, uint32_t first,
                    uint32_t count)
{
    const struct pixel_hit *hits = &track->hits[first];
    add_seed(s, track, hits, count, count);
    for (uint32_t hit = 0; hit < count; hit++)
        if (hits[hit].has_twin)
            add_seed(s, track, hits, count, hit);
}

void lst_simulate_seeds(struct simulation *s, struct trajectory *t, int32_t particle)
{
    struct pixel_track track = {.particle = particle, .curvature = t->curvature, .cot = t->cot};
    cross_barrel(s, &track, t);
    cross_discs(s, &track, t);
    for (uint32_t first = 0; first + 3 <= track.count; first++) {
        if (first + 4 <= track.count)
            add_run(s, &track, first, 4);
        if (track.count == 3 || hr_random_chance(&s->random, TRIPLET_CHANCE))
            add_run(s, &track, first, 3);
    }
}
