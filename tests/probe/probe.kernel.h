#include <hetreco/kernel.h>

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

enum planted_fault {
    FAULT_NONE,
    FAULT_MISSING_BARRIER,
    FAULT_PARTIAL_BARRIER,
    FAULT_OVERRUN,
    FAULT_LOST_UPDATE,
    FAULT_HOST_READ,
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
