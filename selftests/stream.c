// SPDX-License-Identifier: GPL-2.0
/* Copied by 'make export' from tools/testing/selftests/perf_events/device/stream.c */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "stream.h"

/* What an unprivileged user may map by default. */
#define RING_BYTES	(512 * 1024)

int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
	       unsigned long flags)
{
	int fd = syscall(__NR_perf_event_open, attr, pid, cpu, group,
			 flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int stream_open_fd(const struct stream *stream)
{
	return event_open(&stream->attr, -1, stream->cpu, -1, 0);
}

int stream_probe(const struct stream *stream)
{
	int fd = stream_open_fd(stream);

	return fd < 0 ? fd : close(fd);
}

void stream_init(struct stream *stream, struct gpu *gpu, const struct layout *layout)
{
	*stream = (struct stream) {
		.attr = {
			.type = gpu->type,
			.size = sizeof(stream->attr),
			.config = layout->id,
			.sample_period = PERIOD * NSEC_PER_SEC / GPU_RATE,
			.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
			.sample_id_all = 1,
			.disabled = 1,
		},
		.cpu = gpu->cpu,
		.pages = RING_BYTES / getpagesize(),
		.gpu = gpu,
		.fd = -1,
		.audit = {
			.layout = layout,
			.model = gpu->options.free_running ? NULL : &gpu->model,
		},
	};
}

static __u64 nearest_ticks(const struct stream *stream, __u64 ns)
{
	__u64 ticks = (ns * stream->gpu->options.rate + NSEC_PER_SEC / 2) / NSEC_PER_SEC;

	return MIN(ticks, stream->audit.layout->wrap_ticks / 2);
}

static void set_enabled(struct stream *stream, bool enabled)
{
	if (stream->enabled != enabled)
		model_set_period(&stream->gpu->model, enabled ? stream->period : 0);
	stream->enabled = enabled;
}

void stream_open(struct stream *stream)
{
	const struct perf_event_attr *attr = &stream->attr;

	stream->fd = stream_open_fd(stream);
	if (stream->fd < 0)
		die("opening %s: %s", stream->gpu->pmu, strerror(-stream->fd));

	stream->period = nearest_ticks(stream, attr->freq ? NSEC_PER_SEC / attr->sample_freq :
							    attr->sample_period);
	stream->audit.sample_type = attr->sample_type;
	stream->gpu->model.nr_reports = 0;
	model_set_period(&stream->gpu->model, 0);
	set_enabled(stream, !attr->disabled);
}

static void map_ring_of(struct stream *stream, int fd)
{
	ring_map(&stream->ring, fd, stream->pages, stream->attr.write_backward);
	stream->audit.ring_size = stream->ring.size;
}

void stream_map(struct stream *stream)
{
	map_ring_of(stream, stream->fd);
}

int stream_share_ring(struct stream *stream, __u64 config, __u64 period)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = config,
		.sample_period = period,
		.sample_type = stream->attr.sample_type,
		.sample_id_all = 1,
	};
	int fd = event_open(&attr, -1, stream->cpu, -1, 0);

	if (fd < 0)
		die("opening software event %llu: %s", config, strerror(-fd));
	map_ring_of(stream, fd);
	stream_ioctl(stream, PERF_EVENT_IOC_SET_OUTPUT, fd);
	return fd;
}

void stream_start(struct stream *stream)
{
	stream_open(stream);
	stream_map(stream);
	stream_enable(stream);
}

void stream_close(struct stream *stream)
{
	ring_unmap(&stream->ring);
	if (close(stream->fd))
		die("closing the stream: %m");
	stream->fd = -1;
	set_enabled(stream, false);
}

void stream_ioctl(struct stream *stream, unsigned long request, unsigned long arg)
{
	if (ioctl(stream->fd, request, arg))
		die("ioctl %#lx on the stream: %m", request);
}

void stream_enable(struct stream *stream)
{
	stream_ioctl(stream, PERF_EVENT_IOC_ENABLE, 0);
	set_enabled(stream, true);
}

void stream_disable(struct stream *stream)
{
	stream_ioctl(stream, PERF_EVENT_IOC_DISABLE, 0);
	set_enabled(stream, false);
}

int stream_set_period(struct stream *stream, __u64 ns)
{
	if (ioctl(stream->fd, PERF_EVENT_IOC_PERIOD, &ns))
		return -errno;

	stream->period = nearest_ticks(stream, ns);
	if (stream->enabled)
		model_set_period(&stream->gpu->model, stream->period);
	return 0;
}

__u64 stream_read(struct stream *stream)
{
	__u64 values[8];
	ssize_t len = read(stream->fd, values, sizeof(values));

	if (len < (ssize_t)sizeof(values[0]))
		die("reading the stream gave %zd: %m", len);
	return values[0];
}

void stream_accept(struct stream *stream, const struct record *record)
{
	const char *complaint = audit_record(&stream->audit, record);

	if (complaint)
		die("record %zu (type %u, kind %u, flags %#x, seq %llu): %s",
		    stream->log.nr_records, record->header.type, record->device.kind,
		    record->device.flags, record->device.seq, complaint);
	log_add(&stream->log, stream->audit.layout, record);
}

void stream_collect(struct stream *stream)
{
	struct record *record;

	while ((record = ring_next(&stream->ring)))
		stream_accept(stream, record);
}

__u64 stream_flush(struct stream *stream)
{
	__u64 count = stream_read(stream);

	stream_collect(stream);
	return count;
}

void stream_await_drains(struct stream *stream, unsigned int nr)
{
	__u64 goal = gpu_state(stream->gpu, "drains") + nr;
	time_t since = 0;

	while (gpu_state(stream->gpu, "drains") < goal)
		keep_waiting(&since, "a drain");
	stream_collect(stream);
}

void stream_await_clocks(struct stream *stream, unsigned int nr)
{
	time_t since = 0;
	size_t goal;

	stream_collect(stream);
	goal = stream->log.clocks.nr + nr;
	while (stream->log.clocks.nr < goal) {
		keep_waiting(&since, "a CLOCK");
		stream_collect(stream);
	}
}

__u64 stream_catch_a_drain(struct stream *stream)
{
	struct gpu *gpu = stream->gpu;
	time_t since = 0;

	gpu_control(gpu, "drain_delay_ms", "200");
	/*
	 * The first slow drain may have found no reports, so let it finish. The
	 * second finds those that were produced during the first.
	 */
	for (int drain = 0; drain < 2; drain++) {
		while (!gpu_state(gpu, "draining"))
			keep_waiting(&since, "a drain to begin");
		gpu_step(gpu, 40 * stream->period);
		if (!drain)
			stream_await_drains(stream, 1);
	}
	return gpu->model.nr_reports;
}

void stream_settle(struct stream *stream, __u64 produced)
{
	const char *complaint;

	if (!stream->attr.write_backward)
		stream_collect(stream);
	complaint = audit_total(&stream->audit, produced);
	if (complaint)
		die("at the end of the stream: %s", complaint);
}

void stream_finish(struct stream *stream)
{
	time_t since = 0;

	stream_disable(stream);
	stream_collect(stream);
	/*
	 * If STOP did not fit into the ring, the kernel retries it at the next
	 * read(). Another event can fill a shared ring again, so this may take
	 * several tries.
	 */
	while (stream->audit.may_drop && stream->audit.running) {
		keep_waiting(&since, "STOP");
		stream_flush(stream);
	}
	stream_settle(stream, stream_read(stream));
}
