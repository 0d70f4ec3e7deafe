// SPDX-License-Identifier: GPL-2.0
/* Copied by 'make export' from tools/testing/selftests/perf_events/device/ring_test.c */
/* The perf ring: wrapping, filling up, pausing and sharing it. */
#include <sys/param.h>

#include "kselftest_harness.h"
#include "stream.h"

FIXTURE(ring) {
	struct gpu gpu;
	struct stream stream;
};

FIXTURE_SETUP(ring)
{
	if (gpu_missing())
		SKIP(return, "%s", gpu_missing());

	gpu_plug(&self->gpu, NULL);
	stream_init(&self->stream, &self->gpu, &render_layout);
}

FIXTURE_TEARDOWN_PARENT(ring)
{
	gpu_unplug(&self->gpu);
}

/* As many render reports as would cover @bytes with nothing between them. */
static unsigned int reports_in(size_t bytes)
{
	return bytes / render_layout.stride;
}

TEST_F(ring, wraps)
{
	struct stream *s = &self->stream;
	unsigned int produced = 0;

	stream_start(s);
	while (s->ring.tail < 3 * s->ring.size || !s->ring.straddlers) {
		gpu_step(&self->gpu, 301 * PERIOD);
		produced += 301;
		stream_flush(s);
	}
	stream_finish(s);

	EXPECT_EQ(produced, s->audit.delivered);
}

TEST_F(ring, one_page_wraps)
{
	struct stream *s = &self->stream;
	time_t since = 0;

	s->pages = 1;
	/* If this task is kept waiting, idle drains alone can fill a page. */
	s->audit.may_drop = true;
	stream_start(s);
	while (s->audit.delivered < 10 * reports_in(s->ring.size) || !s->ring.straddlers) {
		keep_waiting(&since, "reports through a one-page ring");
		gpu_step(&self->gpu, reports_in(s->ring.size / 2) * PERIOD);
		stream_flush(s);
	}
	stream_finish(s);

	EXPECT_EQ(gpu_state(&self->gpu, "produced"), s->audit.delivered + s->audit.dropped);
}

TEST_F(ring, batches_are_as_large_as_allowed)
{
	struct stream *s = &self->stream;

	for (unsigned int pages = 4; pages <= 64; pages *= 4) {
		size_t limit = MIN(32768, pages * getpagesize() / 4);

		stream_init(s, &self->gpu, &render_layout);
		s->pages = pages;
		stream_start(s);
		stream_flush(s);
		gpu_step(&self->gpu, (reports_in(limit) + 1) * PERIOD);
		stream_finish(s);

		ASSERT_EQ(reports_in(limit) + 1, s->log.reports.nr);
		EXPECT_EQ(reports_in(limit), s->log.reports.at[0].record->device.nr);
		stream_close(s);
	}
}

TEST_F(ring, full_ring_drops_the_newest)
{
	struct stream *s = &self->stream;
	unsigned int burst;
	__u64 kept;

	s->pages = 65536 / getpagesize() ?: 1;
	s->audit.may_drop = true;
	stream_start(s);
	burst = MIN(reports_in(3 * s->ring.size), 4000);
	gpu_step(&self->gpu, burst * PERIOD);
	EXPECT_EQ(burst, stream_flush(s));
	kept = s->audit.delivered;
	ASSERT_GE(kept, reports_in(s->ring.size / 2));
	ASSERT_LT(kept, burst);
	EXPECT_EQ(0, s->log.reports.at[0].seq);

	gpu_step(&self->gpu, 5 * PERIOD);
	stream_finish(s);
	EXPECT_EQ(kept + 5, s->audit.delivered);
	EXPECT_EQ(burst - kept, s->audit.dropped);
}

TEST_F(ring, lost_counts_records)
{
	struct stream *s = &self->stream;
	struct {
		__u64 count, lost;
	} values;

	s->attr.read_format = PERF_FORMAT_LOST;
	s->audit.may_drop = true;
	stream_start(s);
	stream_ioctl(s, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	gpu_step(&self->gpu, 1000 * PERIOD);
	stream_read(s);
	stream_ioctl(s, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
	stream_finish(s);

	ASSERT_EQ(sizeof(values), read(s->fd, &values, sizeof(values)));
	EXPECT_EQ(1000, values.count);
	EXPECT_GT(values.lost, 0);
	EXPECT_EQ(s->audit.lost_records, values.lost);
}

TEST_F(ring, paused)
{
	struct stream *s = &self->stream;

	s->audit.may_drop = true;
	stream_start(s);
	gpu_step(&self->gpu, 3 * PERIOD);
	stream_flush(s);

	stream_ioctl(s, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	gpu_step(&self->gpu, 70 * PERIOD);
	EXPECT_EQ(73, stream_flush(s));
	stream_ioctl(s, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);

	gpu_step(&self->gpu, 4 * PERIOD);
	stream_finish(s);
	EXPECT_EQ(7, s->audit.delivered);
	EXPECT_EQ(70, s->audit.dropped);
}

/* A paused ring has no room for even the smallest record. */
static void disable_without_room(struct stream *s, unsigned int reports)
{
	s->audit.may_drop = true;
	stream_start(s);
	stream_flush(s);
	stream_ioctl(s, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	gpu_step(s->gpu, reports * PERIOD);
	stream_disable(s);
	stream_ioctl(s, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
	stream_collect(s);
}

TEST_F(ring, stop_waits_for_read)
{
	struct stream *s = &self->stream;
	const unsigned int produced = 6;

	disable_without_room(s, produced);
	ASSERT_EQ(0, log_count_status(&s->log, PERF_DEVICE_STATUS_STOP));
	EXPECT_EQ(produced, stream_read(s));
	stream_settle(s, produced);

	stream_flush(s);
	EXPECT_EQ(1, log_count_status(&s->log, PERF_DEVICE_STATUS_STOP));
}

/* The statuses of each run stay between its START and its STOP. */
TEST_F(ring, waiting_statuses_precede_the_next_start)
{
	static const __u32 codes[] = {
		PERF_DEVICE_STATUS_START, PERF_DEVICE_STATUS_RESET, PERF_DEVICE_STATUS_STOP,
		PERF_DEVICE_STATUS_START, PERF_DEVICE_STATUS_STOP,
	};
	struct stream *s = &self->stream;

	s->audit.may_drop = true;
	stream_start(s);
	stream_ioctl(s, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	gpu_step(&self->gpu, 6 * PERIOD);
	stream_read(s);
	gpu_control(&self->gpu, "inject", "reset");
	model_reset(&self->gpu.model, 0);

	/* The second of these runs has no records at all, and shares the STOP of the first. */
	for (int i = 0; i < 2; i++) {
		stream_disable(s);
		stream_enable(s);
	}
	stream_ioctl(s, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
	gpu_step(&self->gpu, PERIOD);
	stream_finish(s);

	ASSERT_EQ(ARRAY_SIZE(codes), s->log.statuses.nr);
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		EXPECT_EQ(codes[i], s->log.statuses.at[i].status->code);
	EXPECT_EQ(6, log_status(&s->log, PERF_DEVICE_STATUS_START).status->value);
	EXPECT_EQ(1, s->audit.delivered);
}

/* START, the clock and the context wait for the ring, and so does DISCONT. */
TEST_F(ring, mapped_late)
{
	struct stream *s = &self->stream;

	s->audit.unmapped = true;
	stream_open(s);
	stream_enable(s);
	gpu_submit(&self->gpu, gpu_open_context(&self->gpu), 1000 * PERIOD, 50);
	gpu_step(&self->gpu, 20 * PERIOD);
	EXPECT_EQ(21, stream_read(s));

	stream_map(s);
	gpu_step(&self->gpu, 5 * PERIOD);
	stream_finish(s);
	EXPECT_EQ(5, s->audit.delivered);
	EXPECT_EQ(21, s->audit.dropped);
	EXPECT_EQ(0, log_status(&s->log, PERF_DEVICE_STATUS_START).status->value);
}

TEST_F(ring, never_mapped)
{
	struct stream *s = &self->stream;

	stream_open(s);
	stream_enable(s);
	/* Twice what the device's ring holds: it must be drained all the same. */
	for (int i = 1; i <= 4; i++) {
		gpu_step(&self->gpu, 2048 * PERIOD);
		EXPECT_EQ(i * 2048, stream_read(s));
	}
	stream_disable(s);
	EXPECT_EQ(gpu_state(&self->gpu, "produced"), stream_read(s));
}

TEST_F(ring, no_data_pages)
{
	struct stream *s = &self->stream;

	s->pages = 0;
	stream_start(s);
	gpu_step(&self->gpu, 50 * PERIOD);
	stream_disable(s);

	EXPECT_EQ(50, stream_read(s));
	EXPECT_EQ(0, ring_head(&s->ring));
}

/* Step until samples of cpu-clock have come between reports many times. */
static void run_beside_cpu_clock(struct stream *s, unsigned int burst)
{
	unsigned int rounds = 0;
	time_t since = 0;

	run_on(s->cpu);
	stream_open(s);
	stream_share_ring(s, PERF_COUNT_SW_CPU_CLOCK, 2000 * NSEC_PER_USEC);
	stream_enable(s);
	while (rounds < 20) {
		size_t samples = log_count_type(&s->log, PERF_RECORD_SAMPLE);
		size_t reports = s->log.reports.nr;

		gpu_step(s->gpu, burst * PERIOD);
		stream_flush(s);
		keep_waiting(&since, "samples and reports");
		stream_collect(s);
		rounds += s->log.reports.nr > reports &&
			  log_count_type(&s->log, PERF_RECORD_SAMPLE) > samples;
	}
	stream_finish(s);
}

TEST_F(ring, shared_with_cpu_clock)
{
	struct stream *s = &self->stream;

	run_beside_cpu_clock(s, 40);
	EXPECT_EQ(gpu_state(&self->gpu, "produced"), s->audit.delivered);
}

TEST_F(ring, one_page_shared_with_cpu_clock)
{
	struct stream *s = &self->stream;

	s->pages = 1;
	s->audit.may_drop = true;
	run_beside_cpu_clock(s, 2 * reports_in(getpagesize()));

	EXPECT_GT(s->audit.dropped, 0);
	EXPECT_GT(s->audit.lost_records, 0);
	EXPECT_EQ(gpu_state(&self->gpu, "produced"), s->audit.delivered + s->audit.dropped);
}

TEST_HARNESS_MAIN
