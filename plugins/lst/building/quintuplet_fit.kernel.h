/* How well five mini-doublets lie on one helix. These cuts stand in for CMSSW's network. */
#include "limits.kernel.h"
#include "residuals.kernel.h"

struct quintuplet {
    struct doublet at[5];
    float drdz; /* of the second module: no other that enters the chi2 in r-z is tilted */
    float weights[5];
    struct circle inner; /* through the first three */
};

/* A positive particle turns clockwise. */
HR_FUNCTION float charge_through(struct vector a, struct vector b, struct vector c)
{
    return with_sign_of(cross(minus(a, b), minus(c, b)), 1);
}

/* The middle three hits against the first three. From two discs on, the fourth hit may be anywhere
 * along its strip; an earlier one is never in a disc's 2S module. */
HR_FUNCTION bool t5_curvatures_agree(const struct quintuplet *q)
{
    const struct curvature_errors errors =
        t5_curvature_errors(discs_among(q->at, 5), q->at[0].layer, q->inner.radius * GEV_PER_CM);
    const struct doublet fourth = q->at[3];
    const float middle = curvature_through(q->at[1].at, q->at[2].at, fourth.at);
    const float at_one_end =
        curvature_through(q->at[1].at, q->at[2].at, plus(fourth.at, fourth.strip_end));
    const float at_other_end =
        curvature_through(q->at[1].at, q->at[2].at, minus(fourth.at, fourth.strip_end));
    const float least = hr_min((1 - errors.outer) * middle, hr_min(at_one_end, at_other_end));
    const float most = hr_max((1 + errors.outer) * middle, hr_max(at_one_end, at_other_end));
    return (least * q->inner.radius < 1 + errors.inner) &
           (1 - errors.inner < most * q->inner.radius);
}

/* In r-z ------------------------------------------------------------------------------------- */

struct rz_verdict {
    bool passes, is_tight;
};

/* From the first hit to `start`, along the inner circle. */
HR_FUNCTION struct helix t5_helix(const struct quintuplet *q, struct doublet start)
{
    const struct circle circle = q->inner;
    const float charge = charge_through(q->at[0].at, q->at[1].at, q->at[2].at);
    const float chord = length_of(minus(start.at, q->at[0].at));
    const float arc = 2 * circle.radius * arcsine(chord / (2 * circle.radius));
    const struct vector outward = scaled(minus(start.at, circle.centre), 1 / circle.radius);
    return helix_from(start.at, start.z, scaled(to_the_right(outward), charge), charge,
                      circle.radius * GEV_PER_CM, (start.z - q->at[0].z) / arc);
}

/* The helix starts at the third hit, unless that is a long strip. It is held against the other of
 * the second and third, and against the last two. */
struct rz_hits {
    struct doublet start, at[3];
    float drdz[3];
};

HR_FUNCTION struct rz_hits t5_rz_hits(const struct quintuplet *q)
{
    const bool starts_early = is_2s(layer_of(q->at[2]));
    const struct rz_hits hits = {
        either_doublet(starts_early, q->at[1], q->at[2]),
        {either_doublet(starts_early, q->at[2], q->at[1]), q->at[3], q->at[4]},
        {starts_early ? 0 : q->drdz, 0, 0}};
    return hits;
}

HR_FUNCTION void t5_aim(const struct quintuplet *q, struct helix_tile *helices,
                        struct target_tile targets[3], size_t lane)
{
    const struct rz_hits hits = t5_rz_hits(q);
    const struct helix helix = t5_helix(q, hits.start);
    store_lane(helices->fields, FIELDS_OF(struct helix), lane, &helix);
    HR_UNROLLED (i, 3)
        aim_at(&targets[i], lane, hits.at[i], is_in_disc(hits.at[i]) | (hits.drdz[i] >= 1));
}

/* A hit is anywhere along its cell, whose length is projected on the axis of the residual. */
HR_FUNCTION float t5_rz_term(float miss, struct doublet hit, float drdz)
{
    const float projection = hr_max(drdz, 1.0f) / hr_hypot(1, drdz);
    return 12 * square(miss / (pitch_of(layer_of(hit)) * projection));
}

HR_FUNCTION float t5_straight_chi2(const struct quintuplet *q, struct doublet start, bool has_fifth)
{
    const struct doublet first = q->at[0];
    const float slope = (start.z - first.z) / (start.r - first.r);
    float chi2 = 0;
    HR_UNROLLED (i, 2) {
        const struct doublet hit = q->at[3 + i];
        const float dz = hit.z - first.z, dr = hit.r - first.r;
        const float miss = is_in_disc(q->at[3]) ? dr - dz / slope : dz - slope * dr;
        const float term = 12 * square(miss / pitch_of(layer_of(hit)));
        chi2 += (has_fifth | (i == 0)) ? term : 0;
    }
    return chi2;
}

/* A straight line stands in if the pT is huge, or the helix turns back too early. Without
 * `has_fifth`, its miss is left at 0, and what passes is what may pass with some fifth hit in that
 * layer. */
HR_FUNCTION struct rz_verdict t5_judge_in_rz(const struct quintuplet *q, bool has_fifth,
                                             const struct target_tile targets[3], size_t lane)
{
    const struct rz_hits hits = t5_rz_hits(q);
    float chi2 = 0;
    HR_UNROLLED (i, 3)
        chi2 += t5_rz_term(targets[i].miss[lane], hits.at[i], hits.drdz[i]);
    const bool has_helix = (chi2 >= 0) & (q->inner.radius * GEV_PER_CM <= 100);
    const bool may_turn_back =
        !has_fifth & (length_of(q->inner.centre) + q->inner.radius < 2 * q->at[3].r);

    const struct t5_limits limits = t5_limits_of(q->at);
    const bool fits_helix = has_helix & (finite_score(chi2) < limits.rz);
    const bool fits_line =
        (!has_helix | may_turn_back) & (t5_straight_chi2(q, hits.start, has_fifth) < 4.677f);
    const struct rz_verdict verdict = {(bool)(fits_helix | fits_line),
                                       (bool)(has_helix & (chi2 < limits.tight_rz))};
    return verdict;
}

/* In r-phi ----------------------------------------------------------------------------------- */

/* A linear fit of x^2 + y^2 to x and y. As in CMSSW, the products of sums are not divided by the
 * sum of weights; its limits are tuned to that. Nearly straight tracks need double precision. */
HR_FUNCTION struct circle t5_fit_circle(const struct quintuplet *q)
{
    double w = 0, x = 0, y = 0, s = 0, xx = 0, xy = 0, yy = 0, xs = 0, ys = 0;
    HR_UNROLLED (i, 5) {
        const double weight = q->weights[i], hit_x = q->at[i].at.x, hit_y = q->at[i].at.y;
        const double hit_s = hit_x * hit_x + hit_y * hit_y;
        w += weight;
        x += weight * hit_x;
        y += weight * hit_y;
        s += weight * hit_s;
        xx += weight * hit_x * hit_x;
        xy += weight * hit_x * hit_y;
        yy += weight * hit_y * hit_y;
        xs += weight * hit_x * hit_s;
        ys += weight * hit_y * hit_s;
    }
    xx -= x * x;
    xy -= x * y;
    yy -= y * y;
    xs -= x * s;
    ys -= y * s;
    const double scale = 0.5 / (xx * yy - xy * xy);
    const double centre_x = (xs * yy - ys * xy) * scale, centre_y = (ys * xx - xs * xy) * scale;
    const double constant = (s - 2 * (centre_x * x + centre_y * y)) / w;
    const double radius = hr_sqrt64(centre_x * centre_x + centre_y * centre_y + constant);
    const float most = 1e9f;
    const struct circle circle = {
        {hr_clamp((float)centre_x, -most, most), hr_clamp((float)centre_y, -most, most)},
        hr_min((float)radius, most)};
    return circle;
}

HR_FUNCTION float t5_anchor_chi2(const struct quintuplet *q, struct circle circle)
{
    float chi2 = 0;
    HR_UNROLLED (i, 5)
        chi2 += rphi_term(q->at[i].at, q->weights[i], circle);
    return chi2;
}

HR_FUNCTION bool t5_fits_circle(const struct quintuplet *q)
{
    const struct circle circle = t5_fit_circle(q);
    return (circle.radius >= NO_FIT_PT / GEV_PER_CM) |
           (finite_score(t5_anchor_chi2(q, circle)) < t5_limits_of(q->at).rphi);
}
