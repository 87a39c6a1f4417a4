/* Hits for any number of threads, with digis in any order: one pass over the digis finds each
 * cluster's first and last row and column, and a second the charges in those. */
#ifndef PLUGINS_PIXEL_REC_HITS_KERNEL_H
#define PLUGINS_PIXEL_REC_HITS_KERNEL_H

#include "../topology.h"
#include "position.h"

#define NO_HIT UINT32_MAX

/* A cluster has four sides. The low ones count down from FAR_END, so that each side is the
 * greatest of its digis' reaches, and zeroed memory is a cluster with no digi. */
enum { LOW_ROW, HIGH_ROW, LOW_COLUMN, HIGH_COLUMN, SIDES };
enum { FAR_END = 511 };

struct outline {
    uint32_t reach[SIDES];
    uint64_t side_charge[SIDES], charge;
};

struct rec_hits {
    pixel_geometry geometry;
    pixel_beam_spot beam_spot;
    struct {
        pixel_digis digis;
        pixel_module_clusters clusters;
    } in;
    struct {
        pixel_rec_hits_out hits;
    } out;
    hr_problem unknown_pixel, inconsistent;

    uint32_t *first_hit;      /* by event and module: counts, then scanned */
    struct outline *outlines; /* by hit */
};

HR_FUNCTION uint32_t reach_of(const pixel_digis *digis, size_t i, int side)
{
    const uint32_t place = side < LOW_COLUMN ? digis->row[i] : digis->col[i];
    return side == LOW_ROW || side == LOW_COLUMN ? place ^ FAR_END : place;
}

HR_FUNCTION struct ends ends_of(uint32_t low_reach, uint32_t high_reach, uint32_t low_charge,
                                uint32_t high_charge)
{
    const struct ends ends = {(int32_t)(low_reach ^ FAR_END), (int32_t)high_reach,
                              (int32_t)low_charge, (int32_t)high_charge};
    return ends;
}

/* A cluster needs a digi, so a few rows cannot claim gigabytes of hits. */
HR_FUNCTION bool has_digis_enough(const struct rec_hits *m, uint32_t event, hr_span rows)
{
    HR_SHARED uint64_t total;
    uint64_t clusters = 0;
    HR_EACH (row, rows)
        clusters += m->in.clusters.n_clusters[row];
    hr_barrier();
    if (hr_thread() == 0)
        total = 0;
    hr_barrier();
    hr_block_add64(&total, clusters);
    hr_barrier();
    return total <= hr_rows_in(m->in.digis.rows, event);
}

/* A module that is listed twice gets hits for both rows, of which some will lack digis. */
HR_KERNEL(hits_count, struct rec_hits, m)
{
    const pixel_module_clusters *clusters = &m->in.clusters;
    HR_EACH_GROUP (event, clusters->rows.events) {
        const hr_span rows =
            hr_range(clusters->rows.offsets[event], clusters->rows.offsets[event + 1]);
        const bool is_possible = has_digis_enough(m, event, rows);
        uint32_t *counts = m->first_hit + (size_t)event * PIXEL_MODULES;
        HR_EACH (row, rows) {
            if (clusters->module_id[row] >= PIXEL_MODULES)
                hr_report(m->unknown_pixel, event, 1);
            else if (!is_possible)
                hr_report(m->inconsistent, event, 1);
            else
                hr_atomic_add(&counts[clusters->module_id[row]], clusters->n_clusters[row]);
        }
    }
}

HR_FUNCTION bool is_on_sensor(const pixel_digis *digis, size_t i)
{
    const struct extent extent = extent_of(TOPOLOGY_PHASE1);
    return is_within(&extent, digis, i);
}

HR_FUNCTION uint32_t hit_of(const struct rec_hits *m, uint32_t event, size_t i)
{
    const pixel_digis *digis = &m->in.digis;
    if (!is_on_sensor(digis, i))
        return NO_HIT;
    const uint32_t *first = m->first_hit + (size_t)event * PIXEL_MODULES + digis->module_id[i];
    const uint32_t id = (uint32_t)digis->cluster_id[i];
    return id < first[1] - first[0] ? first[0] + id : NO_HIT;
}

HR_KERNEL(hits_find_sides, struct rec_hits, m)
{
    const pixel_digis *digis = &m->in.digis;
    HR_EACH_EVENT (span, digis->rows) {
        HR_EACH (i, span) {
            const uint32_t hit = hit_of(m, span.event, i);
            if (hit != NO_HIT) {
                HR_UNROLLED (side, SIDES)
                    hr_atomic_max(&m->outlines[hit].reach[side], reach_of(digis, i, side));
            } else if (is_on_sensor(digis, i)) {
                hr_report(m->inconsistent, span.event, 1);
            } else {
                hr_report(m->unknown_pixel, span.event, digis->module_id[i] != PIXEL_INVALID);
            }
        }
    }
}

HR_KERNEL(hits_sum_charges, struct rec_hits, m)
{
    const pixel_digis *digis = &m->in.digis;
    HR_EACH_EVENT (span, digis->rows) {
        HR_EACH (i, span) {
            const uint32_t hit = hit_of(m, span.event, i), adc = digis->adc[i];
            if (hit == NO_HIT)
                continue;
            struct outline *outline = &m->outlines[hit];
            HR_UNROLLED (side, SIDES)
                if (reach_of(digis, i, side) == outline->reach[side])
                    hr_atomic_add64(&outline->side_charge[side], adc);
            hr_atomic_add64(&outline->charge, adc);
        }
    }
}

/* Only a thousand copies of a pixel could take a side's charge to the limit. */
HR_FUNCTION struct ends outline_ends(const struct outline *outline, int low, int high)
{
    const uint64_t most = MOST_END_CHARGE;
    return ends_of(outline->reach[low], outline->reach[high],
                   (uint32_t)hr_min(outline->side_charge[low], most),
                   (uint32_t)hr_min(outline->side_charge[high], most));
}

HR_FUNCTION void store_hit(const struct rec_hits *m, size_t hit, uint32_t module,
                           const struct outline *outline)
{
    const pixel_rec_hits_out *hits = &m->out.hits;
    const struct sensor sensor = sensor_of(&m->geometry, &m->beam_spot, module);
    const struct shape in_x = shape_along(PIXEL_X, outline_ends(outline, LOW_ROW, HIGH_ROW));
    const struct shape in_y = shape_along(PIXEL_Y, outline_ends(outline, LOW_COLUMN, HIGH_COLUMN));
    hits->module_id[hit] = (uint16_t)module;
    hits->charge[hit] = (int32_t)hr_min(outline->charge, (uint64_t)INT32_MAX);
    hits->size_x[hit] = (int16_t)in_x.size;
    hits->size_y[hit] = (int16_t)in_y.size;
    store_position(hits, hit, &sensor, in_x, in_y);
    store_polar_position(hits, hit);
}

HR_KERNEL(hits_estimate, struct rec_hits, m)
{
    HR_EACH_EVENT (span, m->out.hits.rows) {
        /* The event's modules divide its hits as events divide a batch. */
        const hr_rows modules = {span.count, PIXEL_MODULES,
                                 m->first_hit + (size_t)span.event * PIXEL_MODULES};
        HR_EACH (hit, span) {
            const struct outline outline = m->outlines[hit];
            if (outline.reach[LOW_ROW] > 0)
                store_hit(m, hit, hr_event_of(modules, (uint32_t)hit), &outline);
            else
                hr_report(m->inconsistent, span.event, 1);
        }
    }
}

#endif
