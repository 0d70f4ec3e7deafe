/* SPDX-License-Identifier: GPL-2.0 */
/* Copied by 'make export' from tools/testing/selftests/perf_events/device/stream.h */
/*
 * A stream on a simgpu. Every record that is collected from its ring goes
 * through the audit, and one that fails it fails the test.
 */
#ifndef DEVICE_STREAM_H
#define DEVICE_STREAM_H

#include "audit.h"
#include "gpu.h"
#include "log.h"
#include "ring.h"

/* The default period, in ticks of GPU_RATE. */
#define PERIOD		100

struct stream {
	/* A test may change these between stream_init() and opening. */
	struct perf_event_attr attr;
	int cpu;
	unsigned int pages;

	struct gpu *gpu;
	int fd;
	bool enabled;
	__u64 period;		/* in ticks */
	struct ring ring;
	struct audit audit;
	struct log log;
};

/* These two return an fd or -errno. */
int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
	       unsigned long flags);
int stream_open_fd(const struct stream *stream);
/* Whether another event like @stream can be opened: 0 or -errno. */
int stream_probe(const struct stream *stream);

void stream_init(struct stream *stream, struct gpu *gpu, const struct layout *layout);
void stream_open(struct stream *stream);
void stream_map(struct stream *stream);
/*
 * Open a software event, map its ring, and send the stream's records there.
 * This takes the place of stream_map(). Returns the software event's fd.
 */
int stream_share_ring(struct stream *stream, __u64 config, __u64 period);
/* Open, map and enable. */
void stream_start(struct stream *stream);
/* Unmap and close. */
void stream_close(struct stream *stream);

void stream_ioctl(struct stream *stream, unsigned long request, unsigned long arg);
void stream_enable(struct stream *stream);
void stream_disable(struct stream *stream);
/* Returns 0 or -errno. */
int stream_set_period(struct stream *stream, __u64 ns);
/* The first value that read() gives, which must be the count. */
__u64 stream_read(struct stream *stream);

/* Audit and log a record. */
void stream_accept(struct stream *stream, const struct record *record);
/* Audit and log the records in the ring, without flushing the device. */
void stream_collect(struct stream *stream);
/* Flush the device with read(), collect the records, and return the count. */
__u64 stream_flush(struct stream *stream);
/* Wait until the kernel has begun @nr more drains by itself, and collect. */
void stream_await_drains(struct stream *stream, unsigned int nr);
/* Collect until it has written @nr more CLOCK records. */
void stream_await_clocks(struct stream *stream, unsigned int nr);
/*
 * Slow down the kernel's periodic drain, and return in the middle of one. That
 * drain has found reports but not yet forwarded them, and the device has
 * produced more since. Returns the number of reports produced so far.
 */
__u64 stream_catch_a_drain(struct stream *stream);

/* Collect from a stream that has stopped, and check that @produced adds up. */
void stream_settle(struct stream *stream, __u64 produced);
/* Disable the stream, and check the books against the count from read(). */
void stream_finish(struct stream *stream);

#endif
