/* A fit repeats one pass until chi2 settles: it takes the covariance at the present amplitudes,
 * and finds the best ones for that. The error needs up to two more fits, with the in-time amplitude
 * held a step above its best value, and a step below.
 *
 * Channels need from 2 to 150 passes. So each lane goes through its fits at its own pace, and then
 * takes the next channel, while all lanes share the instructions of every pass. The first pass, in
 * which the covariance is the noise's alone, is much cheaper; it is done in a queue beforehand. */
#include "nnls.kernel.h"

enum { PEAK_SAMPLE = 5 };

struct multifit {
    double pedestal_g10, pedestal_g1, noise_g10, gain_ratio, chi2_tolerance;
    int32_t active_bx[ECAL_CROSSINGS];
    uint32_t active_bx_count, max_iterations;
    bool compute_error;

    bool is_active[ECAL_CROSSINGS];

    ecal_pulse_model model;
    hr_problem fit_failed;
    struct {
        ecal_digis digis;
    } in;
    struct {
        ecal_multifit_rechits_out hits;
    } out;
};

/* A fit in each lane, as the last pass left it. Samples and amplitudes are in units of the noise.
 */
struct fits {
    lanes frame[ECAL_SAMPLES];
    struct unknowns unknowns;
    lanes chi2, in_time_curvature;
    lane_mask is_valid, is_moving;
};

/* Channels that have had their first pass, and wait for a lane. */
struct queue {
    struct fits fits;
    uint32_t rows[LANES];
    int next, count;
    hr_span unread; /* this thread's rows are HR_BLOCK_THREADS apart */
};

enum stage { STAGE_IDLE, STAGE_BEST, STAGE_ABOVE, STAGE_BELOW };

/* How far a lane has come with its channel. */
struct progress {
    uint32_t row, passes;
    enum stage stage;
    double amplitude, chi2; /* of the best fit */
    double step;            /* the error, if nothing but the in-time amplitude were unknown */
    double error_above;
};

/* Passes ------------------------------------------------------------------------------------- */

HR_FUNCTION void finish_pass(const struct multifit *m, struct fits *fits, const struct chi2 *chi2)
{
    const lane_mask has_moved = nnls_minimise(chi2, &fits->unknowns);
    const lanes value = chi2_at(chi2, fits->unknowns.amplitudes), change = value - fits->chi2;
    const lane_mask has_changed = (change >= m->chi2_tolerance) | (-change >= m->chi2_tolerance);
    fits->chi2 = value;
    fits->in_time_curvature = chi2->curvature[ECAL_IN_TIME][ECAL_IN_TIME];
    fits->is_valid = chi2->is_valid;
    /* With the same amplitudes, the next pass would only repeat this one. */
    fits->is_moving = has_changed & has_moved & chi2->is_valid;
}

HR_FUNCTION void run_first_pass(const struct multifit *m, struct fits *fits)
{
    HR_UNROLLED (b, ECAL_CROSSINGS) {
        fits->unknowns.amplitudes[b] = lanes_of(0);
        fits->unknowns.may_vary[b] = fits->unknowns.is_free[b] = lanes_where(m->is_active[b]);
    }
    fits->chi2 = lanes_of(0);
    struct chi2 chi2;
    chi2_with_noise_alone(&chi2, &m->model, fits->frame);
    finish_pass(m, fits, &chi2);
}

HR_FUNCTION void run_pass(const struct multifit *m, struct fits *fits)
{
    struct chi2 chi2;
    chi2_with_pulses(&chi2, &m->model, fits->frame, fits->unknowns.amplitudes);
    finish_pass(m, fits, &chi2);
}

/* Results ------------------------------------------------------------------------------------ */

HR_FUNCTION void store_unfitted(const struct multifit *m, uint32_t row, float amplitude,
                                uint32_t flags)
{
    const ecal_multifit_rechits_out *hits = &m->out.hits;
    hits->amplitude[row] = amplitude;
    hits->amplitude_error[row] = hits->chi2[row] = 0;
    HR_UNROLLED (b, ECAL_CROSSINGS)
        hits->bx_amplitudes[row][b] = 0;
    hits->flags[row] = flags;
}

HR_FUNCTION void store_best(const struct multifit *m, const struct fits *fits, int lane,
                            uint32_t row)
{
    const ecal_multifit_rechits_out *hits = &m->out.hits;
    HR_UNROLLED (b, ECAL_CROSSINGS) {
        const float counts = (float)(LANE(fits->unknowns.amplitudes[b], lane) * m->noise_g10);
        hits->bx_amplitudes[row][b] = counts;
        if (b == ECAL_IN_TIME)
            hits->amplitude[row] = counts;
    }
    hits->amplitude_error[row] = 0;
    hits->chi2[row] = (float)hr_max(LANE(fits->chi2, lane), 0);
    hits->flags[row] = 0;
}

/* The queue ---------------------------------------------------------------------------------- */

HR_FUNCTION double counts_of(const struct multifit *m, uint32_t sample)
{
    const double adc = (int32_t)(sample & ECAL_ADC_MASK);
    const double at_gain_10 = adc - m->pedestal_g10;
    const double at_gain_1 = (adc - m->pedestal_g1) * m->gain_ratio;
    return sample & ECAL_GAIN_BIT ? at_gain_1 : at_gain_10;
}

/* ECAL_SAMPLES if there is none. */
HR_FUNCTION uint32_t first_saturated(const uint16_t samples[ECAL_SAMPLES])
{
    const uint32_t bits = ECAL_GAIN_BIT | ECAL_ADC_MASK;
    uint32_t first = ECAL_SAMPLES;
    HR_VECTOR (s, ECAL_SAMPLES)
        first = hr_min(first, (samples[s] & bits) == bits ? s : (uint32_t)ECAL_SAMPLES);
    return first;
}

/* A saturated channel is not fitted, and gets its hit at once. */
HR_FUNCTION void read_channel(const struct multifit *m, struct queue *queue, uint32_t row)
{
    const uint16_t *samples = m->in.digis.samples[row];
    const uint32_t saturated = first_saturated(samples);
    if (saturated < ECAL_SAMPLES) {
        const double full_scale = (double)ECAL_ADC_MASK * m->gain_ratio;
        const double peak = counts_of(m, samples[PEAK_SAMPLE]);
        store_unfitted(m, row, (float)(saturated == PEAK_SAMPLE ? full_scale : peak),
                       ECAL_UNCALIB_SATURATED);
        return;
    }
    double frame[ECAL_SAMPLES];
    HR_VECTOR (s, ECAL_SAMPLES)
        frame[s] = counts_of(m, samples[s]) * (1 / m->noise_g10);
    HR_UNROLLED (s, ECAL_SAMPLES)
        LANE(queue->fits.frame[s], queue->count) = frame[s];
    queue->rows[queue->count++] = row;
}

/* Returns whether any channel was left. */
HR_FUNCTION bool refill_queue(const struct multifit *m, struct queue *queue)
{
    hr_span *unread = &queue->unread;
    queue->next = queue->count = 0;
    for (; queue->count < LANES && unread->begin < unread->end; unread->begin += HR_BLOCK_THREADS)
        read_channel(m, queue, unread->begin);
    if (queue->count > 0)
        run_first_pass(m, &queue->fits);
    return queue->count > 0;
}

HR_FUNCTION void copy_lane(struct fits *to, int lane, const struct fits *from, int place)
{
    HR_UNROLLED (s, ECAL_SAMPLES)
        LANE(to->frame[s], lane) = LANE(from->frame[s], place);
    HR_UNROLLED (b, ECAL_CROSSINGS) {
        LANE(to->unknowns.amplitudes[b], lane) = LANE(from->unknowns.amplitudes[b], place);
        LANE(to->unknowns.may_vary[b], lane) = LANE(from->unknowns.may_vary[b], place);
        LANE(to->unknowns.is_free[b], lane) = LANE(from->unknowns.is_free[b], place);
    }
    LANE(to->chi2, lane) = LANE(from->chi2, place);
    LANE(to->in_time_curvature, lane) = LANE(from->in_time_curvature, place);
    LANE(to->is_valid, lane) = LANE(from->is_valid, place);
    LANE(to->is_moving, lane) = LANE(from->is_moving, place);
}

/* Gives a lane the next channel, and returns whether there was one. */
HR_FUNCTION bool take_channel(const struct multifit *m, struct queue *queue, struct fits *fits,
                              int lane, struct progress *progress)
{
    if (queue->next == queue->count && !refill_queue(m, queue))
        return false;
    copy_lane(fits, lane, &queue->fits, queue->next);
    progress->row = queue->rows[queue->next++];
    progress->passes = 0;
    progress->stage = STAGE_BEST;
    return true;
}

/* After a fit. Each function that returns a stage returns the lane's next ---------------------- */

HR_FUNCTION void hold_in_time(struct fits *fits, int lane, double amplitude)
{
    LANE(fits->unknowns.amplitudes[ECAL_IN_TIME], lane) = amplitude;
    LANE(fits->unknowns.may_vary[ECAL_IN_TIME], lane) = 0;
}

HR_FUNCTION enum stage finish_with_error(const struct multifit *m, uint32_t row, double error)
{
    m->out.hits.amplitude_error[row] = hr_clamp((float)(error * m->noise_g10), 0, __FLT_MAX__);
    return STAGE_IDLE;
}

HR_FUNCTION bool has_failed(const struct multifit *m, const struct fits *fits, int lane)
{
    double size = hr_max(-LANE(fits->chi2, lane), LANE(fits->chi2, lane));
    HR_UNROLLED (b, ECAL_CROSSINGS)
        size += LANE(fits->unknowns.amplitudes[b], lane) * m->noise_g10;
    return !LANE(fits->is_valid, lane) || !(size <= __FLT_MAX__);
}

HR_FUNCTION enum stage after_best(const struct multifit *m, struct fits *fits, int lane,
                                  struct progress *progress)
{
    if (has_failed(m, fits, lane)) {
        store_unfitted(m, progress->row, 0, ECAL_UNCALIB_POOR_RECO);
        hr_report(m->fit_failed, hr_event_of(m->in.digis.rows, progress->row), 1);
        return STAGE_IDLE;
    }
    store_best(m, fits, lane, progress->row);
    if (!m->compute_error)
        return STAGE_IDLE;
    progress->amplitude = LANE(fits->unknowns.amplitudes[ECAL_IN_TIME], lane);
    progress->chi2 = LANE(fits->chi2, lane);
    progress->step = 1 / hr_sqrt64(LANE(fits->in_time_curvature, lane));
    hold_in_time(fits, lane, progress->amplitude + progress->step);
    return STAGE_ABOVE;
}

/* The covariance grows with the amplitude, so chi2 need not rise. The step then stands in. */
HR_FUNCTION enum stage after_step(const struct multifit *m, struct fits *fits, int lane,
                                  struct progress *progress)
{
    const double rise = LANE(fits->chi2, lane) - progress->chi2;
    if (!LANE(fits->is_valid, lane) || !(rise > 0))
        return finish_with_error(m, progress->row, progress->step);

    const double step_below = hr_min(progress->step, progress->amplitude);
    const bool is_below = progress->stage == STAGE_BELOW;
    const double error = (is_below ? step_below : progress->step) / hr_sqrt64(rise);
    if (is_below)
        return finish_with_error(m, progress->row, 0.5 * (progress->error_above + error));
    if (progress->amplitude <= 0.5 * error)
        return finish_with_error(m, progress->row, error);
    progress->error_above = error;
    hold_in_time(fits, lane, progress->amplitude - step_below);
    return STAGE_BELOW;
}

/* Returns whether the lane needs another pass for its channel. */
HR_FUNCTION bool after_pass(const struct multifit *m, struct fits *fits, int lane,
                            struct progress *progress)
{
    if (progress->stage == STAGE_IDLE)
        return false;
    if (++progress->passes < m->max_iterations && LANE(fits->is_moving, lane))
        return true;
    progress->passes = 0;
    progress->stage = progress->stage == STAGE_BEST ? after_best(m, fits, lane, progress)
                                                    : after_step(m, fits, lane, progress);
    return progress->stage != STAGE_IDLE;
}

/* Returns whether any lane needs another pass. */
HR_FUNCTION bool advance_lanes(const struct multifit *m, struct queue *queue, struct fits *fits,
                               struct progress progress[LANES])
{
    bool has_work = false;
    for (int lane = 0; lane < LANES; lane++) {
        bool is_busy;
        do
            is_busy = after_pass(m, fits, lane, &progress[lane]);
        while (!is_busy && take_channel(m, queue, fits, lane, &progress[lane]));
        has_work |= is_busy;
    }
    return has_work;
}

HR_KERNEL(multifit_channels, struct multifit, m)
{
    struct {
        struct queue queue;
        struct fits fits;
        struct progress progress[LANES];
    } state;
    __builtin_memset(&state, 0, sizeof state);
    state.queue.unread = hr_block_share(m->in.digis.rows.count);
    state.queue.unread.begin += hr_thread();
    while (advance_lanes(m, &state.queue, &state.fits, state.progress))
        run_pass(m, &state.fits);
}
