/* Mini-doublets: pairs of hits on a module's two sensors that bend less than a track at the cut on
 * pT. The hits of a lower sensor seek among those of its upper one. */
#include "search.kernel.h"
#include "tile.kernel.h"
#include "track.kernel.h"

enum { MD_CHUNK = 32 };
#define NO_MODULE UINT32_MAX

#define PS_STRIP_LENGTH 2.4f

/* What the test needs of a module. */
struct md_module {
    struct vector across;
    float gap, drdz;
    float fixed_variance; /* of the bend */
    float layer, is_lower_strip;
    float reach; /* across the strips: no hits that are further apart can pass */
} __attribute__((aligned(16)));

struct mini_doublets {
    uint64_t max_pairs;
    uint32_t max_rows;
    lst_geometry geometry;
    lst_pt_cut cut;
    struct {
        lst_hits hits;
    } in;
    struct {
        lst_md_out md;
    } out;
    hr_problem cut_down, unknown_sensor, misplaced_hit;

    struct md_module *modules;
    uint32_t *module_of_hit;
    float *across;             /* by hit: its coordinate, or infinity if it is misplaced */
    uint32_t (*upper_hits)[2]; /* by event and module: begin and end */
    struct search search;
};

/* Modules ------------------------------------------------------------------------------------ */

/* The mean radius of each layer of the barrel, and then the mean z of each disc. */
HR_CONSTANT float LAYER_DISTANCES[LST_LAST_LAYER] = {
    25.007152f, 37.218699f, 52.310427f, 68.665866f, 85.977037f, 108.30177f, 130.99283f, 154.81388f,
    185.35260f, 221.63512f, 265.02208f, 130.99283f, 154.81388f, 185.35260f, 221.63512f, 265.02208f,
};

/* The sine and cosine of the angle between the sensors and the beam, as y and x. */
HR_FUNCTION struct vector md_incline(struct md_module module)
{
    const struct vector in_barrel = scaled(vector_of(1, module.drdz), 1 / hr_hypot(1, module.drdz));
    return either_vector(module.layer >= (float)LST_FIRST_DISC, vector_of(0, 1), in_barrel);
}

/* The sideways step of the most bent track at the most oblique corner, with a margin. */
HR_FUNCTION float md_reach(struct md_module module, const float centre[3], float pt_cut)
{
    const float half_size = 5.5f, margin = 1.25f;
    const struct vector at = vector_of(centre[0], centre[1]), incline = md_incline(module);
    const float r = length_of(at) + half_size;
    const float z = hr_max(hr_abs(centre[2]) - LUMINOUS_Z - half_size, 0.0f);
    const float radial_gap = module.gap * r / (r * incline.x + z * incline.y);

    const float turn = half_turn(r, pt_cut);
    const float blur = turn * tilt_blur(module.drdz, module.gap);
    const float bend = turn + hr_sqrt(module.fixed_variance + square(blur));
    const float obliquity = hr_atan2(hr_abs(dot(at, module.across)) + half_size,
                                     hr_abs(cross(at, module.across)) - half_size * incline.y);
    const float angle = hr_min(bend + obliquity, 1.56f);
    return margin * radial_gap * hr_sin(angle) / hr_cos(angle);
}

HR_KERNEL(md_describe_modules, struct mini_doublets, m)
{
    const lst_geometry *g = &m->geometry;
    const float pt_cut = m->cut.pt[0];
    HR_EACH_SIMD (i, hr_block_share(g->rows.count)) {
        const uint32_t layer = g->layer[i];
        const float variance = square(layer_scattering(layer, pt_cut)) +
                               square(BEAM_OFFSET / LAYER_DISTANCES[layer - 1]);
        struct md_module module = {
            {g->across[i][0], g->across[i][1]}, g->gap[i], g->drdz[i], variance, (float)layer,
            (float)g->is_lower_strip[i],        0};
        module.reach = md_reach(module, g->lower_centre[i], pt_cut);
        m->modules[i] = module;
    }
}

/* Hits --------------------------------------------------------------------------------------- */

HR_FUNCTION bool md_has_sensor(const lst_geometry *g, uint32_t module, uint32_t det_id)
{
    const uint32_t difference = g->det_id[module] ^ det_id;
    return difference == 0 || difference == 3;
}

/* Hits are sorted, so in a full event the next module is the best guess. */
HR_FUNCTION uint32_t md_find_module(const lst_geometry *g, uint32_t det_id, uint32_t previous)
{
    if (previous < g->rows.count && md_has_sensor(g, previous, det_id))
        return previous;
    if (previous + 1 < g->rows.count && md_has_sensor(g, previous + 1, det_id))
        return previous + 1;
    uint32_t module = 0;
    for (uint32_t count = g->rows.count; count > 1; count -= count / 2)
        module += g->det_id[module + count / 2] <= (det_id | 3) ? count / 2 : 0;
    return md_has_sensor(g, module, det_id) ? module : NO_MODULE;
}

HR_FUNCTION void md_note_upper_hit(const struct mini_doublets *m, hr_span event, size_t hit,
                                   uint32_t module)
{
    const uint32_t *det_id = m->in.hits.det_id;
    uint32_t *range = m->upper_hits[(size_t)event.event * m->geometry.rows.count + module];
    if (hit == event.first || det_id[hit - 1] != det_id[hit])
        range[0] = (uint32_t)hit;
    if (hit + 1 == event.first + event.count || det_id[hit + 1] != det_id[hit])
        range[1] = (uint32_t)hit + 1;
}

HR_KERNEL(md_locate_hits, struct mini_doublets, m)
{
    const lst_hits *hits = &m->in.hits;
    HR_EACH_EVENT (span, hits->rows) {
        uint32_t module = NO_MODULE, unknown = 0, misplaced = 0;
        HR_EACH (hit, span) {
            module = md_find_module(&m->geometry, hits->det_id[hit], module);
            m->module_of_hit[hit] = module;
            if (module == NO_MODULE) {
                unknown++;
                continue;
            }
            const bool is_placed =
                is_on_module(&m->geometry, module, hits->x[hit], hits->y[hit], hits->z[hit]);
            const float across =
                dot(vector_of(hits->x[hit], hits->y[hit]), m->modules[module].across);
            m->across[hit] = is_placed ? across : HR_INFINITY;
            misplaced += !is_placed;
            if (hits->det_id[hit] != m->geometry.det_id[module])
                md_note_upper_hit(m, span, hit, module);
        }
        hr_report(m->unknown_sensor, span.event, unknown);
        hr_report(m->misplaced_hit, span.event, misplaced);
    }
}

HR_KERNEL(md_want_upper_hits, struct mini_doublets, m)
{
    HR_EACH_EVENT (span, m->in.hits.rows) {
        const size_t first_module = (size_t)span.event * m->geometry.rows.count;
        HR_EACH (hit, span) {
            const uint32_t module = m->module_of_hit[hit];
            if (module != NO_MODULE && m->in.hits.det_id[hit] == m->geometry.det_id[module])
                want_range(&m->search, hit, m->upper_hits[first_module + module]);
        }
    }
}

HR_KERNEL(md_sieve, struct mini_doublets, m)
{
    const struct search_list *chunks = &m->search.list;
    HR_EACH (chunk, hr_block_share(chunks->rows.count)) {
        const uint32_t lower = chunks->seekers[chunk];
        const float own = m->across[lower], reach = m->modules[m->module_of_hit[lower]].reach;
        const float *theirs = &m->across[chunks->partners[chunk]];
        uint32_t passed = 0;
        HR_VECTOR (k, MD_CHUNK)
            passed |= bit_if(hr_abs(theirs[k] - own) < reach, k);
        sieve_chunk(&m->search, chunk, passed);
    }
}

/* The test ----------------------------------------------------------------------------------- */

struct md_hit {
    struct vector at;
    float z;
};

struct md_pair {
    struct md_module module;
    struct md_hit lower, upper;
};

struct md_verdict {
    bool passes;
    float bend, dphi_dr;
};

struct md_tile {
    float modules[FIELDS_OF(struct md_module)][HR_TILE];
    float lower[3][HR_TILE], upper[3][HR_TILE];
};

HR_FUNCTION void md_look_up_hit(float fields[3][HR_TILE], size_t lane, const lst_hits *hits,
                                uint32_t row)
{
    fields[0][lane] = hits->x[row];
    fields[1][lane] = hits->y[row];
    fields[2][lane] = hits->z[row];
}

HR_FUNCTION void md_gather(const struct mini_doublets *m, struct md_tile *pairs, hr_span tile)
{
    uint32_t modules[HR_TILE];
    for (size_t k = 0; k < HR_TILE; k++) {
        const uint32_t lower = m->search.list.seekers[item_in(tile, k)];
        modules[k] = m->module_of_hit[lower];
        md_look_up_hit(pairs->lower, k, &m->in.hits, lower);
        md_look_up_hit(pairs->upper, k, &m->in.hits, m->search.list.partners[item_in(tile, k)]);
    }
    gather(pairs->modules, FIELDS_OF(struct md_module), m->modules, modules);
}

HR_FUNCTION struct md_pair md_pair_in(struct md_tile *pairs, size_t lane)
{
    struct md_module module;
    struct md_hit lower, upper;
    load_lane(&module, pairs->modules, FIELDS_OF(struct md_module), lane);
    load_lane(&lower, pairs->lower, FIELDS_OF(struct md_hit), lane);
    load_lane(&upper, pairs->upper, FIELDS_OF(struct md_hit), lane);
    const struct md_pair pair = {module, lower, upper};
    return pair;
}

/* Outside the flat barrel, a hit's place along its strip matters but is unknown. So it is slid to
 * the line of sight of a fixed hit. This is the step from that one to the slid one. */
HR_FUNCTION struct vector md_slid_step(struct md_module module, struct vector fixed, float fixed_z,
                                       struct vector loose)
{
    const struct vector incline = md_incline(module), across = module.across;
    const float r = length_of(fixed), gap = module.is_lower_strip > 0 ? -module.gap : module.gap;
    const float radial_gap = gap * r / (r * incline.x + hr_abs(fixed_z) * incline.y);
    /* As in CMSSW, the hit's quadrant gives the signs, even in a module that straddles an axis. */
    const struct vector outward =
        vector_of(with_sign_of(fixed.x, hr_abs(across.y)), with_sign_of(fixed.y, hr_abs(across.x)));
    const struct vector shift = scaled(outward, radial_gap);
    return plus(shift, scaled(across, dot(minus(minus(loose, fixed), shift), across)));
}

HR_FUNCTION struct md_verdict md_judge(struct md_pair pair, float pt_cut)
{
    const struct md_module module = pair.module;
    const struct md_hit lower = pair.lower, upper = pair.upper;
    const uint32_t layer = (uint32_t)(int32_t)module.layer;
    const bool in_disc = is_disc(layer), is_tilted = module.drdz > 0, has_2s = is_2s(layer);
    const bool is_lower_strip = module.is_lower_strip > 0;
    const float lower_r = length_of(lower.at), upper_r = length_of(upper.at);

    const float dz = lower.z - upper.z, dr = lower_r - upper_r, length = has_2s ? 10 : 2;
    const bool points_inward = (hr_abs(dz) > 2) & (dz * lower.z > 0);
    const bool is_aligned = (in_disc & (hr_abs(dz) < 1) & (hr_abs(dr) < length)) |
                            (!in_disc & (hr_abs(dz) < length) & !points_inward);

    /* The fixed hit is the strip in a tilted module, and otherwise the anchor. */
    const bool is_upper_fixed = (in_disc & is_lower_strip) | (is_tilted & !is_lower_strip);
    const struct vector fixed = either_vector(is_upper_fixed, upper.at, lower.at);
    const struct vector loose = either_vector(is_upper_fixed, lower.at, upper.at);
    const struct vector slid =
        md_slid_step(module, fixed, is_upper_fixed ? upper.z : lower.z, loose);
    const struct vector step = either_vector(in_disc | is_tilted, slid, minus(loose, fixed));
    const struct vector moved = plus(fixed, step);

    const bool is_moved_first = (in_disc | is_tilted) & is_lower_strip;
    const float dphi = angle_between(either_vector(is_moved_first, moved, lower.at),
                                     either_vector(is_moved_first, upper.at, moved));

    const bool steps_inward = is_tilted & (dot(moved, moved) < dot(fixed, fixed));
    const float barrel_bend = angle_between(either_vector(steps_inward, moved, fixed),
                                            scaled(step, steps_inward ? -1 : 1));
    const float dphi_dz = dphi / (has_2s ? hr_abs(dz) : module.gap);
    const float bend = in_disc ? dphi + dphi_dz * hr_abs(lower.z) : barrel_bend;

    const float turn = half_turn((is_lower_strip | has_2s) ? upper_r : lower_r, pt_cut);
    const float blur = in_disc ? LUMINOUS_Z * dphi_dz : turn * tilt_blur(module.drdz, module.gap);
    const float limit = turn + hr_sqrt(module.fixed_variance + square(blur));
    const struct md_verdict verdict = {
        (bool)(is_aligned & (hr_abs(dphi) < limit) & (hr_abs(bend) < limit)), bend,
        in_disc ? hr_clamp(dphi / dr, -1e6f, 1e6f) : 0};
    return verdict;
}

HR_KERNEL(md_test, struct mini_doublets, m)
{
    const float pt_cut = m->cut.pt[0];
    HR_EACH_TILE (tile, hr_block_share(m->search.list.rows.count)) {
        struct md_tile pairs;
        md_gather(m, &pairs, tile);
        HR_VECTOR (k, HR_TILE)
            m->search.list.counts[(size_t)tile.begin + k] =
                md_judge(md_pair_in(&pairs, k), pt_cut).passes;
    }
}

/* The output --------------------------------------------------------------------------------- */

/* One over the variance of a hit's power for a circle, with errors in units of the 90 um between
 * 2S strips. */
HR_FUNCTION float md_weight(struct md_module module, struct vector hit, float length_if_ps)
{
    const uint32_t layer = (uint32_t)(int32_t)module.layer;
    const float unit = 0.009f, across_error = is_2s(layer) ? 1 : 0.01f / unit;
    const float along_error =
        (is_2s(layer) ? STRIP_PITCH : length_if_ps) / unit * md_incline(module).y;

    /* As in CMSSW, the radial coordinate gets the error across the strips. */
    const struct vector folded = vector_of(hr_abs(hit.x), hr_abs(hit.y));
    const struct vector outward = vector_of(hr_abs(module.across.y), hr_abs(module.across.x));
    const float if_inclined =
        square(dot(outward, folded) * across_error) + square(cross(outward, folded) * along_error);
    const float if_flat = dot(hit, hit) * square(across_error);
    return 0.25f / (along_error > 0 ? if_inclined : if_flat);
}

HR_FUNCTION void md_store_hits(const struct mini_doublets *m, size_t row, uint32_t first_hit)
{
    const uint32_t lower = m->search.list.seekers[row], upper = m->search.list.partners[row];
    const uint32_t module = m->module_of_hit[lower],
                   is_upper_anchor = m->geometry.is_lower_strip[module];
    m->out.md.hits[row][is_upper_anchor] = lower - first_hit;
    m->out.md.hits[row][1 - is_upper_anchor] = upper - first_hit;
    m->out.md.module[row] = (uint16_t)module;
}

HR_FUNCTION void md_store(const lst_md_out *md, size_t row, struct md_pair pair, float pt_cut)
{
    const struct md_verdict verdict = md_judge(pair, pt_cut);
    const bool is_upper_anchor = pair.module.is_lower_strip > 0;
    const struct vector anchor = either_vector(is_upper_anchor, pair.upper.at, pair.lower.at);
    const struct vector other = either_vector(is_upper_anchor, pair.lower.at, pair.upper.at);
    md->x[row] = anchor.x;
    md->y[row] = anchor.y;
    md->z[row] = is_upper_anchor ? pair.upper.z : pair.lower.z;
    md->other_x[row] = other.x;
    md->other_y[row] = other.y;
    md->weight[row] = md_weight(pair.module, anchor, PS_PITCH);
    md->other_weight[row] = md_weight(pair.module, other, PS_STRIP_LENGTH);
    md->bend[row] = verdict.bend;
    md->dphi_dr[row] = verdict.dphi_dr;
}

HR_KERNEL(md_fill, struct mini_doublets, m)
{
    const float pt_cut = m->cut.pt[0];
    HR_EACH_EVENT (span, m->out.md.rows)
        HR_EACH (i, span)
            md_store_hits(m, i, m->in.hits.rows.offsets[span.event]);
    HR_EACH_TILE (tile, hr_block_share(m->out.md.rows.count)) {
        struct md_tile pairs;
        md_gather(m, &pairs, tile);
        HR_EACH_LANE (i, k, tile)
            md_store(&m->out.md, i, md_pair_in(&pairs, k), pt_cut);
    }
}
