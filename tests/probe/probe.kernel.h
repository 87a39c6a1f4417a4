#include <hetreco/math.h>
#include <hetreco/sort.h>

#define PROBE_NUMBERS(X) X(uint32_t, value, , "", "")
HR_PRODUCT(probe_numbers, "probe.numbers", PROBE_NUMBERS);

struct repeat {
    uint32_t rejected_value, noted_value;
    struct {
        probe_numbers numbers;
    } in;
    struct {
        probe_numbers_out numbers;
    } out;
    hr_problem rejected, noted;
    uint32_t *starts;
};

HR_KERNEL(repeat_count, struct repeat, m)
{
    HR_EACH_EVENT (span, m->in.numbers.rows) {
        HR_EACH (i, span) {
            const uint32_t value = m->in.numbers.value[i];
            m->starts[i] = value;
            hr_report(m->rejected, span.event, value == m->rejected_value);
            hr_report(m->noted, span.event, value == m->noted_value);
        }
    }
}

HR_KERNEL(repeat_fill, struct repeat, m)
{
    HR_EACH (i, hr_block_share(m->in.numbers.rows.count))
        for (uint32_t row = m->starts[i]; row < m->starts[i + 1]; row++)
            m->out.numbers.value[row] = m->in.numbers.value[i];
}

struct tally {
    hr_axis axis;
    uint32_t shift; /* a mistake, unless it is 0 */
    struct {
        probe_numbers numbers;
    } in;
    struct {
        hr_sums spectrum, signed_total;
    } out;
};

/* The spectrum is by parity and by value. */
HR_KERNEL(tally_numbers, struct tally, m)
{
    HR_EACH (i, hr_block_share(m->in.numbers.rows.count)) {
        const uint32_t value = m->in.numbers.value[i];
        const uint32_t bin = hr_axis_bin(m->axis, (float)value) + m->shift;
        hr_sum(m->out.spectrum, value % 2 * m->axis.bins + bin, 1);
        hr_sum(m->out.signed_total, 0, -((int64_t)value << 20));
    }
}

/* Each event's number of rows, and then how far that is below 2, if it is. */
HR_KERNEL(measure_events, struct repeat, m)
{
    const hr_rows rows = m->in.numbers.rows;
    HR_EACH (event, hr_block_share(rows.events)) {
        const int32_t count = (int32_t)(rows.offsets[event + 1] - rows.offsets[event]);
        m->out.numbers.value[2 * event] = (uint32_t)(2 * hr_min((float)count / 2, 1e3f));
        m->out.numbers.value[2 * event + 1] = (uint32_t)hr_max(2 - count, 0);
    }
}

#define PROBE_POINTS(X) X(float, x, , "", "") X(float, y, , "", "")
HR_PRODUCT(probe_points, "probe.points", PROBE_POINTS);
#define PROBE_RESULTS(X) \
    X(float, of, [9], "", "log, exp, sin, cos and round of x; then atan2, hypot, eta and delta_phi")
HR_PRODUCT(probe_results, "probe.results", PROBE_RESULTS);

struct functions {
    struct {
        probe_points points;
    } in;
    struct {
        probe_results_out results;
    } out;
};

HR_KERNEL(apply_functions, struct functions, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.points.rows.count)) {
        const float x = m->in.points.x[i], y = m->in.points.y[i];
        float *of = m->out.results.of[i];
        of[0] = hr_log(x > 0 ? x : 1);
        of[1] = hr_exp(x);
        of[2] = hr_sin(x);
        of[3] = hr_cos(x);
        of[4] = hr_round(x);
        of[5] = hr_atan2(y, x);
        of[6] = hr_hypot(x, y);
        of[7] = hr_eta(hr_clamp(x, 0.001f, 1000), hr_clamp(y, -1000, 1000));
        of[8] = hr_delta_phi(x, y);
    }
}

/* The key of a row has the number `high` above the number `low`; its bin is `low`. */
struct order {
    uint32_t bins_per_event;
    struct {
        probe_numbers high, low;
    } in;
    struct {
        probe_numbers_out rows;
    } out;
    uint64_t *keys;
    uint32_t *bin_of, *counts;
    const uint32_t *sorted;
    hr_bins bins;
};

HR_KERNEL(order_make_keys, struct order, m)
{
    HR_EACH (i, hr_block_share(m->in.low.rows.count))
        m->keys[i] = (uint64_t)m->in.high.value[i] << 32 | m->in.low.value[i];
}

HR_KERNEL(order_list_sorted, struct order, m)
{
    HR_EACH_EVENT (span, m->in.low.rows)
        HR_EACH (i, span)
            m->out.rows.value[i] = m->sorted[i] - span.first;
}

HR_KERNEL(order_choose_bins, struct order, m)
{
    HR_EACH_EVENT (span, m->in.low.rows) {
        HR_EACH (i, span) {
            const uint32_t bin = m->in.low.value[i], first = span.event * m->bins_per_event;
            m->bin_of[i] = bin < m->bins_per_event ? first + bin : UINT32_MAX;
        }
    }
}

HR_KERNEL(order_measure_bins, struct order, m)
{
    HR_EACH (bin, hr_block_share(m->in.low.rows.events * m->bins_per_event))
        m->counts[bin] = m->bins.starts[bin + 1] - m->bins.starts[bin];
}

/* A bin's rows, with the bin's number in the high half of each. */
HR_KERNEL(order_list_bins, struct order, m)
{
    HR_EACH (bin, hr_block_share(m->in.low.rows.events * m->bins_per_event)) {
        const uint32_t first = m->in.low.rows.offsets[bin / m->bins_per_event];
        const uint32_t number = (uint32_t)bin % m->bins_per_event;
        for (uint32_t place = m->bins.starts[bin]; place < m->bins.starts[bin + 1]; place++)
            m->out.rows.value[place] = number << 16 | (m->bins.rows[place] - first);
    }
}

enum planted_fault {
    FAULT_NONE,
    FAULT_MISSING_BARRIER,
    FAULT_PARTIAL_BARRIER,
    FAULT_OVERRUN,
    FAULT_LOST_UPDATE,
    FAULT_HOST_READ,
    FAULT_TORN_WORD,
};

struct mirror {
    enum planted_fault fault;
    struct {
        probe_numbers numbers;
    } in;
    struct {
        probe_numbers_out numbers;
    } out;
    hr_problem seen;
};

/* Copies the numbers by way of shared memory, where each thread picks up what another put down. */
HR_KERNEL(mirror_numbers, struct mirror, m)
{
    HR_SHARED uint32_t staged[HR_BLOCK_THREADS];
    const uint32_t rows = m->in.numbers.rows.count, opposite = HR_BLOCK_THREADS - 1 - hr_thread();
    HR_EACH_GROUP (group, rows / HR_BLOCK_THREADS + 1) {
        const uint32_t first = group * HR_BLOCK_THREADS, own = first + hr_thread();
        staged[opposite] = first + opposite < rows ? m->in.numbers.value[first + opposite] : 0;
        if (m->fault == FAULT_TORN_WORD && hr_thread() == 0)
            ((uint8_t *)staged)[1] = 0;
        if (m->fault == FAULT_PARTIAL_BARRIER && own >= rows)
            return;
        if (m->fault != FAULT_MISSING_BARRIER)
            hr_barrier();
        if (own < rows + (m->fault == FAULT_OVERRUN))
            m->out.numbers.value[own] = staged[hr_thread()];
        hr_barrier();
        if (m->fault == FAULT_LOST_UPDATE && hr_thread() == 0)
            m->seen.counts[0]++;
    }
}
