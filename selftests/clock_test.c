// SPDX-License-Identifier: GPL-2.0
/* Copied by 'make export' from tools/testing/selftests/perf_events/device/clock_test.c */
/* CLOCK records on a stepped GPU: ticks, their wrap and rate, and the watermark. */
#include "kselftest_harness.h"
#include "stream.h"

#define WRAP		0x100000000ULL

FIXTURE(clock) {
	struct gpu gpu;
	struct stream stream;
};

FIXTURE_SETUP(clock)
{
	if (gpu_missing())
		SKIP(return, "%s", gpu_missing());
}

FIXTURE_TEARDOWN_PARENT(clock)
{
	gpu_unplug(&self->gpu);
}

static void start(struct gpu *gpu, struct stream *s, __u64 rate, __u32 ticks, __u64 period_ns)
{
	gpu_plug(gpu, &(struct gpu_options) { .rate = rate, .ticks = ticks });
	stream_init(s, gpu, &render_layout);
	s->attr.sample_period = period_ns;
	stream_start(s);
}

static const struct perf_device_clock *read_clock(struct stream *s)
{
	stream_flush(s);
	return log_last(&s->log.clocks).clock;
}

TEST_F(clock, describes_the_device)
{
	const struct perf_device_clock *clock;
	struct stream *s = &self->stream;

	start(&self->gpu, s, 12500000, 123456, 80 * NSEC_PER_USEC);
	gpu_step(&self->gpu, 444);
	clock = read_clock(s);

	EXPECT_EQ(123456 + 444, (__u32)clock->ticks);
	EXPECT_EQ(12500000, clock->rate);
	EXPECT_EQ(80 * NSEC_PER_USEC, clock->period);
	EXPECT_EQ(32, clock->bits);
}

TEST_F(clock, idle_drains_advance_the_watermark)
{
	struct stream *s = &self->stream;
	__u64 before;

	start(&self->gpu, s, GPU_RATE, 5000, NSEC_PER_SEC);
	before = read_clock(s)->ticks;
	gpu_step(&self->gpu, GPU_RATE / 2);
	stream_await_clocks(s, 2);

	EXPECT_EQ(0, s->audit.delivered);
	EXPECT_EQ(before + GPU_RATE / 2, log_last(&s->log.clocks).clock->ticks);
	EXPECT_GT(log_last(&s->log.clocks).clock->watermark, before);
}

/* The first drain of a run has a CLOCK. After that, one is due about every 100 ms. */
TEST_F(clock, most_drains_write_none)
{
	__u64 began = clock_ns(CLOCK_BOOTTIME);
	struct stream *s = &self->stream;

	start(&self->gpu, s, GPU_RATE, 0, PERIOD * NSEC_PER_USEC);
	stream_await_drains(s, 20);

	EXPECT_GE(s->log.clocks.nr, 2);
	EXPECT_LE(s->log.clocks.nr, 1 + (clock_ns(CLOCK_BOOTTIME) - began) / (NSEC_PER_SEC / 12));
}

TEST_F(clock, wraps_within_a_batch)
{
	struct stream *s = &self->stream;
	__u64 origin;

	start(&self->gpu, s, GPU_RATE, WRAP - 5 * PERIOD, PERIOD * NSEC_PER_USEC);
	origin = read_clock(s)->ticks;
	gpu_step(&self->gpu, 10 * PERIOD);
	stream_finish(s);

	ASSERT_EQ(10, s->log.reports.nr);
	EXPECT_EQ(0, render_layout.timestamp(s->log.reports.at[4].report));
	for (int i = 0; i < 10; i++)
		EXPECT_EQ(origin + (i + 1) * PERIOD, s->log.reports.at[i].ticks);
}

TEST_F(clock, wraps_many_times)
{
	const __u64 quarter = WRAP / 4;
	struct stream *s = &self->stream;
	__u64 origin;

	start(&self->gpu, s, 100000000, 0, NSEC_PER_SEC);
	origin = read_clock(s)->ticks;
	for (int i = 1; i <= 20; i++) {
		gpu_step(&self->gpu, quarter);
		ASSERT_EQ(origin + i * quarter, read_clock(s)->ticks);
		ASSERT_EQ(origin + s->audit.delivered * s->period, log_last(&s->log.reports).ticks);
	}
	stream_finish(s);
}

/* Nothing follows the clock while the stream is disabled. DISCONT covers for that. */
TEST_F(clock, wraps_while_disabled)
{
	struct stream *s = &self->stream;
	__u64 origin;

	start(&self->gpu, s, GPU_RATE, 0, PERIOD * NSEC_PER_USEC);
	gpu_step(&self->gpu, 10 * PERIOD);
	stream_finish(s);
	gpu_step(&self->gpu, WRAP - 5 * PERIOD);

	stream_enable(s);
	origin = read_clock(s)->ticks;
	gpu_step(&self->gpu, PERIOD);
	stream_finish(s);
	EXPECT_EQ(5 * PERIOD, (__u32)origin);
	EXPECT_EQ(origin + PERIOD, log_last(&s->log.reports).ticks);
}

TEST_F(clock, two_rates_give_one_duration)
{
	static const __u64 rates[] = { 19200000, 100000000 };
	const __u64 job_ns = 25000 * NSEC_PER_USEC;
	struct stream *s = &self->stream;

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		__u32 job_ticks = job_ns * rates[i] / NSEC_PER_SEC;
		struct item first, last;

		/* The clock wraps in the middle of the job. */
		start(&self->gpu, s, rates[i], WRAP - job_ticks / 2, job_ns / 5);
		gpu_submit(&self->gpu, gpu_open_context(&self->gpu), job_ticks, 50);
		gpu_step(&self->gpu, job_ticks);
		stream_finish(s);

		ASSERT_EQ(5 + 2, s->log.reports.nr);
		first = s->log.reports.at[0];
		last = log_last(&s->log.reports);
		EXPECT_EQ(job_ns, (last.ticks - first.ticks) * NSEC_PER_SEC /
				  log_last(&s->log.clocks).clock->rate);
		stream_close(s);
		gpu_unplug(&self->gpu);
	}
}

TEST_HARNESS_MAIN
