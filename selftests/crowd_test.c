// SPDX-License-Identifier: GPL-2.0
/* Copied by 'make export' from tools/testing/selftests/perf_events/device/crowd_test.c */
/* Any user can create contexts, but not push the reports out of a ring with them. */
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "kselftest_harness.h"
#include "stream.h"

/* Their CONTEXT items would fill the ring three times. */
#define CROWD		3000
#define RING_BYTES	(64 * 1024)

FIXTURE(crowd) {
	struct gpu gpu;
	struct stream stream;
};

FIXTURE_VARIANT(crowd) {
	const struct layout *layout;
	bool overwrite;
};

FIXTURE_VARIANT_ADD(crowd, forward) {
	.layout = &compute_layout,
};

FIXTURE_VARIANT_ADD(crowd, overwrite) {
	.layout = &render_layout,
	.overwrite = true,
};

FIXTURE_SETUP(crowd)
{
	if (gpu_missing())
		SKIP(return, "%s", gpu_missing());
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit) { 2 * CROWD, 2 * CROWD }))
		SKIP(return, "cannot have %d files open", CROWD);

	gpu_plug(&self->gpu, NULL);
	stream_init(&self->stream, &self->gpu, variant->layout);
	self->stream.attr.write_backward = variant->overwrite;
	self->stream.pages = RING_BYTES / getpagesize();
}

FIXTURE_TEARDOWN_PARENT(crowd)
{
	gpu_unplug(&self->gpu);
}

static void add_crowd(struct context like, bool keep)
{
	char node[32];

	snprintf(node, sizeof(node), "/proc/self/fd/%d", like.fd);
	for (int i = 0; i < CROWD; i++) {
		int fd = open(node, O_RDWR);

		if (fd < 0)
			die("opening context %d: %m", i);
		if (!keep)
			close(fd);
	}
}

static void expect_owned(struct __test_metadata *_metadata, struct stream *s, size_t at_least)
{
	struct record **records;
	size_t nr;

	/* The audit cannot start in the middle, as a snapshot does. */
	if (s->attr.write_backward) {
		stream_disable(s);
		nr = ring_snapshot(&s->ring, &records);
		/* The log dates a report by a CLOCK, and the oldest ones have lost theirs. */
		for (size_t i = 0; i < nr; i++) {
			if (records[i]->device.kind == PERF_DEVICE_CLOCK)
				log_add(&s->log, s->audit.layout, records[i]);
		}
		for (size_t i = 0; i < nr; i++) {
			if (records[i]->device.kind != PERF_DEVICE_CLOCK)
				log_add(&s->log, s->audit.layout, records[i]);
		}
	} else {
		stream_finish(s);
	}

	ASSERT_GE(s->log.reports.nr, at_least);
	for (size_t i = 0; i < s->log.reports.nr; i++) {
		__u32 id = s->audit.layout->context(s->log.reports.at[i].report);
		size_t n = 0;

		while (n < s->log.contexts.nr && s->log.contexts.at[n].context->id != id)
			n++;
		if (id) {
			ASSERT_LT(n, s->log.contexts.nr);
			EXPECT_EQ(getpid(), s->log.contexts.at[n].context->pid);
		}
	}
}

TEST_F_TIMEOUT(crowd, of_live_contexts, 120)
{
	struct context early = gpu_open_context(&self->gpu);
	struct context late = gpu_open_context(&self->gpu);
	struct stream *s = &self->stream;

	add_crowd(early, true);
	stream_start(s);

	/* Each read() asks for an announcement. Only the first job is in the first. */
	gpu_submit(&self->gpu, early, 300 * PERIOD, 50);
	gpu_submit(&self->gpu, late, ~0U, 50);
	for (int i = 0; i < 4; i++) {
		gpu_step(&self->gpu, 110 * PERIOD);
		stream_read(s);
	}

	expect_owned(_metadata, s, RING_BYTES * 7 / 8 / render_layout.stride);
	EXPECT_LE(s->log.contexts.nr, 12);
}

TEST_F_TIMEOUT(crowd, hides_no_change_of_owner, 120)
{
	static const char * const names[] = { "first", "second", "third" };
	struct context context = gpu_open_context(&self->gpu);
	struct stream *s = &self->stream;

	add_crowd(context, true);
	stream_start(s);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		gpu_close_context(&self->gpu, context);
		gpu_step(&self->gpu, 10);
		ASSERT_EQ(0, prctl(PR_SET_NAME, names[i]));
		context = gpu_open_context(&self->gpu);
		gpu_submit(&self->gpu, context, ~0U, 50);
		gpu_step(&self->gpu, 3 * PERIOD - 10);
	}
	expect_owned(_metadata, s, 9);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct perf_device_context *owner;

		owner = log_owner(&s->log, context.id, (3 * i + 1) * PERIOD);
		ASSERT_FALSE(!owner);
		EXPECT_STREQ(names[i], owner->comm);
		EXPECT_EQ(3 * i * PERIOD + 10, owner->ticks);
	}
}

TEST_F_TIMEOUT(crowd, of_short_lived_contexts, 120)
{
	struct context context = gpu_open_context(&self->gpu);
	struct stream *s = &self->stream;

	/* They are not a crowd to a forward ring, whose reader is expected to keep up. */
	s->pages *= variant->overwrite ? 4 : 16;
	stream_start(s);
	gpu_submit(&self->gpu, context, ~0U, 50);
	gpu_step(&self->gpu, 50 * PERIOD);
	stream_read(s);
	add_crowd(context, false);

	expect_owned(_metadata, s, 51);
}

TEST_HARNESS_MAIN
