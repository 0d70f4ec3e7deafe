// SPDX-License-Identifier: GPL-2.0
/* Copied by 'make export' from tools/testing/selftests/perf_events/device/control_test.c */
/* Enabling, disabling, reading, resetting and closing, and the flush that each implies. */
#include "kselftest_harness.h"
#include "stream.h"

FIXTURE(control) {
	struct gpu gpu;
	struct stream stream;
};

FIXTURE_SETUP(control)
{
	if (gpu_missing())
		SKIP(return, "%s", gpu_missing());

	gpu_plug(&self->gpu, NULL);
	stream_init(&self->stream, &self->gpu, &render_layout);
}

FIXTURE_TEARDOWN_PARENT(control)
{
	gpu_unplug(&self->gpu);
}

TEST_F(control, silent_until_enabled)
{
	struct stream *s = &self->stream;

	stream_open(s);
	stream_map(s);
	gpu_submit(&self->gpu, gpu_open_context(&self->gpu), PERIOD, 50);
	gpu_step(&self->gpu, 10 * PERIOD);

	EXPECT_EQ(0, stream_read(s));
	EXPECT_EQ(0, ring_head(&s->ring));
}

TEST_F(control, opened_enabled)
{
	struct stream *s = &self->stream;

	s->attr.disabled = 0;
	stream_open(s);
	stream_map(s);
	gpu_step(&self->gpu, 5 * PERIOD);
	stream_finish(s);

	EXPECT_EQ(5, s->audit.delivered);
}

TEST_F(control, failed_start_is_reported)
{
	struct stream *s = &self->stream;

	stream_open(s);
	stream_map(s);
	gpu_control(&self->gpu, "inject", "fail");
	stream_ioctl(s, PERF_EVENT_IOC_ENABLE, 0);
	gpu_step(&self->gpu, 2 * PERIOD);
	stream_settle(s, stream_read(s));
	EXPECT_EQ(PERF_DEVICE_STOP_FAILED, log_last(&s->log.statuses).status->value);

	stream_disable(s);
	stream_enable(s);
	gpu_step(&self->gpu, 3 * PERIOD);
	stream_finish(s);
	EXPECT_EQ(3, s->audit.delivered);
	EXPECT_EQ(4, s->log.statuses.nr);
}

TEST_F(control, failure_stops_the_stream)
{
	struct stream *s = &self->stream;
	time_t since = 0;

	stream_start(s);
	gpu_step(&self->gpu, 2 * PERIOD);
	gpu_control(&self->gpu, "inject", "fail");
	do {
		keep_waiting(&since, "STOP");
		stream_collect(s);
	} while (s->audit.running);

	stream_settle(s, stream_read(s));
	EXPECT_EQ(2, s->audit.delivered);
	EXPECT_EQ(PERF_DEVICE_STOP_FAILED, log_last(&s->log.statuses).status->value);
}

TEST_F(control, drains_unasked)
{
	struct stream *s = &self->stream;

	stream_start(s);
	gpu_step(&self->gpu, 5 * PERIOD);
	/* The first has ended once the second begins. */
	stream_await_drains(s, 2);

	EXPECT_EQ(5, s->audit.delivered);
}

/* Repeated, since a background drain could hide a missing flush once. */
TEST_F(control, read_flushes)
{
	struct stream *s = &self->stream;

	stream_start(s);
	for (int i = 1; i <= 50; i++) {
		gpu_step(&self->gpu, PERIOD);
		ASSERT_EQ(i, stream_flush(s));
		ASSERT_EQ(i, s->audit.delivered);
	}
}

TEST_F(control, disable_flushes)
{
	struct stream *s = &self->stream;

	stream_open(s);
	stream_map(s);
	for (int i = 1; i <= 20; i++) {
		struct item stop;

		stream_enable(s);
		gpu_step(&self->gpu, 3 * PERIOD);
		stream_disable(s);
		stream_settle(s, 3 * i);

		stop = log_status(&s->log, PERF_DEVICE_STATUS_STOP);
		ASSERT_EQ(3 * i, stop.seq);
		ASSERT_EQ(PERF_DEVICE_STOP_DISABLED, stop.status->value);
	}
}

TEST_F(control, enabling_again_yields_nothing_stale)
{
	struct context a = gpu_open_context(&self->gpu);
	struct stream *s = &self->stream;
	__u64 head;

	stream_start(s);
	gpu_step(&self->gpu, 4 * PERIOD + 60);
	stream_finish(s);
	head = ring_head(&s->ring);

	gpu_submit(&self->gpu, a, 5 * PERIOD, 50);
	gpu_step(&self->gpu, 30 * PERIOD);
	EXPECT_EQ(4, stream_read(s));
	EXPECT_EQ(head, ring_head(&s->ring));

	stream_enable(s);
	EXPECT_EQ(4, stream_flush(s));
	gpu_step(&self->gpu, 2 * PERIOD);
	stream_finish(s);
	EXPECT_EQ(6, s->audit.delivered);
	EXPECT_EQ(4, log_status(&s->log, PERF_DEVICE_STATUS_START).status->value);
}

TEST_F(control, repeated_enable_and_disable_do_nothing)
{
	struct stream *s = &self->stream;

	stream_start(s);
	gpu_step(&self->gpu, PERIOD + 50);
	stream_enable(s);
	gpu_step(&self->gpu, 50);
	stream_disable(s);
	stream_finish(s);

	EXPECT_EQ(2, s->audit.delivered);
	EXPECT_EQ(2, s->log.statuses.nr);
}

TEST_F(control, reset_clears_the_count_but_not_seq)
{
	struct stream *s = &self->stream;

	stream_start(s);
	for (int i = 1; i <= 20; i++) {
		gpu_step(&self->gpu, 7 * PERIOD);
		stream_ioctl(s, PERF_EVENT_IOC_RESET, 0);
		stream_collect(s);
		ASSERT_EQ(7 * i, s->audit.delivered);
		ASSERT_EQ(0, stream_read(s));
	}
	gpu_step(&self->gpu, 2 * PERIOD);
	stream_disable(s);

	EXPECT_EQ(2, stream_read(s));
	stream_settle(s, 20 * 7 + 2);
}

TEST_F(control, group_format_read_flushes)
{
	struct stream *s = &self->stream;
	struct {
		__u64 nr, reports;
	} group;

	s->attr.read_format = PERF_FORMAT_GROUP;
	stream_start(s);
	for (int i = 1; i <= 50; i++) {
		gpu_step(&self->gpu, PERIOD);
		ASSERT_EQ(sizeof(group), read(s->fd, &group, sizeof(group)));
		stream_collect(s);
		ASSERT_EQ(1, group.nr);
		ASSERT_EQ(i, group.reports);
		ASSERT_EQ(i, s->audit.delivered);
	}
}

/* The core reschedules a CPU's events when one is added, which is no reason to stop. */
TEST_F(control, other_events_do_not_interrupt)
{
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(clock),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.pinned = 1,
	};
	struct stream *s = &self->stream;

	stream_start(s);
	for (int i = 0; i < 4; i++) {
		int fd = event_open(&clock, -1, s->cpu, -1, 0);

		ASSERT_GE(fd, 0);
		gpu_step(&self->gpu, PERIOD + PERIOD / 2);
		close(fd);
	}
	stream_finish(s);

	EXPECT_EQ(6, s->audit.delivered);
	EXPECT_EQ(2, s->log.statuses.nr);
}

TEST_F(control, close_flushes_to_a_shared_ring)
{
	struct stream *s = &self->stream;

	stream_open(s);
	stream_share_ring(s, PERF_COUNT_SW_DUMMY, 1);
	stream_enable(s);
	gpu_step(&self->gpu, 9 * PERIOD);
	ASSERT_EQ(0, close(s->fd));
	stream_settle(s, 9);

	EXPECT_EQ(PERF_DEVICE_STOP_DISABLED,
		  log_status(&s->log, PERF_DEVICE_STATUS_STOP).status->value);
}

TEST_F(control, close_during_a_drain)
{
	struct stream *s = &self->stream;
	__u64 produced;

	stream_open(s);
	stream_share_ring(s, PERF_COUNT_SW_DUMMY, 1);
	stream_enable(s);
	produced = stream_catch_a_drain(s);
	ASSERT_EQ(0, close(s->fd));

	stream_settle(s, produced);
	EXPECT_EQ(produced, s->audit.delivered);
	EXPECT_EQ(0, stream_probe(s));
}

TEST_F(control, disable_during_a_drain)
{
	struct stream *s = &self->stream;
	__u64 produced;

	stream_start(s);
	produced = stream_catch_a_drain(s);
	stream_disable(s);

	stream_settle(s, produced);
	EXPECT_EQ(produced, s->audit.delivered);
}

/* The drain that is under way has not seen the newest reports. */
TEST_F(control, read_during_a_drain)
{
	struct stream *s = &self->stream;
	__u64 produced;

	stream_start(s);
	produced = stream_catch_a_drain(s);

	EXPECT_EQ(produced, stream_flush(s));
	EXPECT_EQ(produced, s->audit.delivered);
}

/* A mapping holds the file open, so it is munmap() that ends the stream. */
TEST_F(control, mapping_outlives_the_fd)
{
	struct stream *s = &self->stream;

	stream_start(s);
	ASSERT_EQ(0, close(s->fd));
	gpu_step(&self->gpu, 5 * PERIOD);
	stream_await_drains(s, 3);
	EXPECT_EQ(5, s->audit.delivered);
	EXPECT_EQ(-EBUSY, stream_probe(s));

	ring_unmap(&s->ring);
	gpu_step(&self->gpu, 5 * PERIOD);
	EXPECT_EQ(5, gpu_state(&self->gpu, "produced"));
	EXPECT_EQ(0, stream_probe(s));
}

TEST_HARNESS_MAIN
