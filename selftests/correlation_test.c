// SPDX-License-Identifier: GPL-2.0
/* Copied by 'make export' from tools/testing/selftests/perf_events/device/correlation_test.c */
/*
 * Placing a free-running GPU's ticks on each clock that an event can use. The
 * tests compare readings with each other, and hold however slow the machine is.
 */
#include <sys/param.h>

#include "kselftest_harness.h"
#include "stream.h"

#define RATE		25000000
#define DRIFT_PPM	10000
/* The most that NTP steers one system clock against another. */
#define SLEW_PPM	500
#define TICK_NS		(NSEC_PER_SEC / RATE)

FIXTURE(correlation) {
	struct gpu gpu;
	struct stream stream;
};

FIXTURE_VARIANT(correlation) {
	bool use_clockid;
	clockid_t clockid;
};

FIXTURE_VARIANT_ADD(correlation, perf_clock) {
	.use_clockid = false,
};

FIXTURE_VARIANT_ADD(correlation, monotonic) {
	.use_clockid = true,
	.clockid = CLOCK_MONOTONIC,
};

FIXTURE_VARIANT_ADD(correlation, monotonic_raw) {
	.use_clockid = true,
	.clockid = CLOCK_MONOTONIC_RAW,
};

FIXTURE_VARIANT_ADD(correlation, realtime) {
	.use_clockid = true,
	.clockid = CLOCK_REALTIME,
};

FIXTURE_VARIANT_ADD(correlation, boottime) {
	.use_clockid = true,
	.clockid = CLOCK_BOOTTIME,
};

FIXTURE_VARIANT_ADD(correlation, tai) {
	.use_clockid = true,
	.clockid = CLOCK_TAI,
};

FIXTURE_SETUP(correlation)
{
	static const struct gpu_options options = {
		.free_running = true,
		.rate = RATE,
		.drift = DRIFT_PPM,
	};
	struct stream *s = &self->stream;

	if (gpu_missing())
		SKIP(return, "%s", gpu_missing());

	gpu_plug(&self->gpu, &options);
	stream_init(s, &self->gpu, &compute_layout);
	s->attr.sample_period = 5000 * NSEC_PER_USEC;
	s->attr.use_clockid = variant->use_clockid;
	s->attr.clockid = variant->clockid;
}

FIXTURE_TEARDOWN_PARENT(correlation)
{
	gpu_unplug(&self->gpu);
}

/* Read the event's clock. User space sees perf's own clock only in a record. */
static __u64 now(struct stream *s)
{
	if (s->attr.use_clockid)
		return clock_ns(s->attr.clockid);

	stream_flush(s);
	return record_trailer(log_announcement(&s->log).record, s->attr.sample_type).time;
}

/* Interpolate between the CLOCK records around @ticks. */
static __u64 time_at(const struct log *log, __u64 ticks, __u64 *uncertainty)
{
	for (size_t i = 1; i < log->clocks.nr; i++) {
		const struct perf_device_clock *a = log->clocks.at[i - 1].clock;
		const struct perf_device_clock *b = log->clocks.at[i].clock;

		if (a->ticks <= ticks && ticks < b->ticks) {
			*uncertainty = MAX(a->uncertainty, b->uncertainty) + TICK_NS;
			return a->time + (b->time - a->time) * (ticks - a->ticks) /
					 (b->ticks - a->ticks);
		}
	}
	die("no two CLOCK records surround tick %llu", ticks);
}

TEST_F(correlation, job_falls_between_cpu_markers)
{
	struct context context = gpu_open_context(&self->gpu);
	struct stream *s = &self->stream;
	unsigned int switches = 0;
	__u64 before, after;
	time_t since = 0;

	stream_start(s);
	stream_await_clocks(s, 1);
	before = now(s);
	gpu_submit(&self->gpu, context, RATE / 50, 50);
	while (gpu_state(&self->gpu, "jobs"))
		keep_waiting(&since, "the job");
	after = now(s);
	stream_await_clocks(s, 1);
	stream_finish(s);

	for (size_t i = 0; i < s->log.reports.nr; i++) {
		const struct item *item = &s->log.reports.at[i];
		bool is_switch = compute_layout.reason(item->report) == REASON_SWITCH;
		__u64 time, uncertainty;

		if (!is_switch && !compute_layout.context(item->report))
			continue;
		switches += is_switch;
		time = time_at(&s->log, item->ticks, &uncertainty);
		EXPECT_GE(time + uncertainty, before);
		EXPECT_LE(time - uncertainty, after);
	}
	EXPECT_EQ(2, switches);
}

/* Any two readings agree with the clock's true rate, as far as they claim to. */
TEST_F(correlation, uncertainty_holds)
{
	const struct perf_device_clock *first;
	struct stream *s = &self->stream;

	stream_start(s);
	stream_await_clocks(s, 8);
	stream_finish(s);

	first = s->log.clocks.at[0].clock;
	for (size_t i = 1; i < s->log.clocks.nr; i++) {
		const struct perf_device_clock *clock = s->log.clocks.at[i].clock;
		__u64 ns = (clock->ticks - first->ticks) * TICK_NS * 1000000 /
			   (1000000 + DRIFT_PPM);
		__u64 slack = first->uncertainty + clock->uncertainty + TICK_NS +
			      ns * SLEW_PPM / 1000000;

		EXPECT_LE(llabs((__s64)(clock->time - first->time - ns)), slack);
	}
}

TEST_HARNESS_MAIN
