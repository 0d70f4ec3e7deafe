// SPDX-License-Identifier: GPL-2.0
/* Copied by 'make export' from tools/testing/selftests/perf_events/device/overwrite_test.c */
/* A snapshot of an overwrite ring can be decoded without what it has overwritten. */
#include "kselftest_harness.h"
#include "stream.h"

FIXTURE(overwrite) {
	struct gpu gpu;
	struct stream stream;
};

FIXTURE_SETUP(overwrite)
{
	if (gpu_missing())
		SKIP(return, "%s", gpu_missing());

	gpu_plug(&self->gpu, &(struct gpu_options) { .ring = 1 << 22 });
	stream_init(&self->stream, &self->gpu, &render_layout);
	self->stream.attr.write_backward = 1;
	self->stream.pages = 128 * 1024 / getpagesize();
}

FIXTURE_TEARDOWN_PARENT(overwrite)
{
	gpu_unplug(&self->gpu);
}

static void start_busy(struct stream *s)
{
	gpu_submit(s->gpu, gpu_open_context(s->gpu), ~0U, 50);
	stream_start(s);
}

/* Produce enough to fill the ring @times over, and return how many reports that is. */
static unsigned int overrun(struct stream *s, unsigned int times)
{
	unsigned int nr = times * s->ring.size / render_layout.stride;

	gpu_step(s->gpu, nr * PERIOD);
	return nr;
}

/* Accept a snapshot from its oldest announcement on, and return the bytes before that. */
static size_t join_snapshot(struct stream *s)
{
	struct record **records;
	size_t nr = ring_snapshot(&s->ring, &records), skipped = 0, i;

	for (i = 0; i < nr; i++) {
		if (records[i]->header.type == PERF_RECORD_DEVICE &&
		    records[i]->device.kind == PERF_DEVICE_CLOCK &&
		    (records[i]->device.flags & PERF_DEVICE_FLAG_ANNOUNCE))
			break;
		skipped += records[i]->header.size;
	}
	if (i == nr)
		die("none of the snapshot's %zu records is an announcement", nr);

	audit_join(&s->audit, records[i]);
	while (i < nr)
		stream_accept(s, records[i++]);
	return skipped;
}

TEST_F(overwrite, not_yet_full)
{
	struct stream *s = &self->stream;
	struct record **records;
	size_t nr;

	start_busy(s);
	gpu_step(&self->gpu, 40 * PERIOD);
	stream_disable(s);

	nr = ring_snapshot(&s->ring, &records);
	for (size_t i = 0; i < nr; i++)
		stream_accept(s, records[i]);
	stream_settle(s, stream_read(s));
	EXPECT_EQ(40, s->audit.delivered);
}

/* One drain overruns the ring, so only the half-ring rule can have announced. */
TEST_F(overwrite, announces_every_half_ring)
{
	struct stream *s = &self->stream;
	const struct perf_device_context *owner;
	unsigned int produced;
	struct item last;

	start_busy(s);
	produced = overrun(s, 5);
	stream_disable(s);

	/* Half a ring, and the record that crossed the mark. */
	EXPECT_LE(join_snapshot(s), s->ring.size / 2 + s->ring.size / 4);
	stream_settle(s, stream_read(s));
	EXPECT_GT(s->audit.dropped, 0);

	last = log_last(&s->log.reports);
	EXPECT_EQ(produced - 1, last.seq);
	owner = log_owner(&s->log, render_layout.context(last.report), last.ticks);
	ASSERT_FALSE(!owner);
	EXPECT_EQ(getpid(), owner->pid);
}

/* The context's end is written first, and its own reports overwrite that. */
TEST_F(overwrite, names_an_ended_context)
{
	struct stream *s = &self->stream;
	struct context context = gpu_open_context(&self->gpu);
	const struct perf_device_context *owner;
	struct item report;

	gpu_submit(&self->gpu, context, ~0U, 50);
	stream_start(s);
	gpu_control(&self->gpu, "drain_delay_ms", "200");
	overrun(s, 3);
	gpu_close_context(&self->gpu, context);
	stream_disable(s);

	join_snapshot(s);
	ASSERT_GT(s->log.reports.nr, 2);
	report = s->log.reports.at[0];
	owner = log_owner(&s->log, render_layout.context(report.report), report.ticks);
	ASSERT_FALSE(!owner);
	EXPECT_EQ(getpid(), owner->pid);
}

TEST_F(overwrite, read_then_pause)
{
	struct stream *s = &self->stream;
	unsigned int produced;

	start_busy(s);
	produced = overrun(s, 2);
	EXPECT_EQ(produced, stream_read(s));
	stream_ioctl(s, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);

	join_snapshot(s);
	EXPECT_EQ(produced - 1, log_last(&s->log.reports).seq);
	EXPECT_EQ(produced, log_announcement(&s->log).seq);
	EXPECT_GT(log_last(&s->log.contexts).position, log_announcement(&s->log).position);
}

/* The kernel does not check that a record fits in an overwrite ring. */
TEST_F(overwrite, one_page)
{
	struct stream *s = &self->stream;
	unsigned int produced;

	s->pages = 1;
	start_busy(s);
	produced = overrun(s, 20);
	stream_disable(s);

	join_snapshot(s);
	stream_settle(s, stream_read(s));
	EXPECT_EQ(produced, log_status(&s->log, PERF_DEVICE_STATUS_STOP).seq);
}

TEST_HARNESS_MAIN
