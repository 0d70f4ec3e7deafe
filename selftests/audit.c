// SPDX-License-Identifier: GPL-2.0
/* Copied by 'make export' from tools/testing/selftests/perf_events/device/audit.c */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <sys/param.h>

#include "audit.h"

/*
 * The most bytes of reports that the kernel puts into one record. The ABI does
 * not promise this value, so change it here if the kernel's changes.
 */
#define MAX_BATCH	32768

static __printf(2, 3) const char *complain(struct audit *audit, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(audit->complaint, sizeof(audit->complaint), fmt, args);
	va_end(args);
	return audit->complaint;
}

static __u64 context_bit(__u64 id)
{
	return id < 64 ? 1ULL << id : 0;
}

static const char *check_shape(struct audit *audit, const struct record *record)
{
	const struct perf_device_header *device = &record->device;
	size_t size = sizeof(*record) + (size_t)device->nr * device->stride +
		      trailer_size(audit->sample_type);
	const size_t item_size[] = {
		[PERF_DEVICE_REPORTS] = audit->layout->stride,
		[PERF_DEVICE_CLOCK] = sizeof(struct perf_device_clock),
		[PERF_DEVICE_CONTEXT] = sizeof(struct perf_device_context),
		[PERF_DEVICE_STATUS] = sizeof(struct perf_device_status),
	};

	if (record->header.size != size)
		return complain(audit, "size is %u, not %zu", record->header.size, size);
	if (device->stride % 8 ||
	    (device->kind < ARRAY_SIZE(item_size) && device->stride < item_size[device->kind]))
		return complain(audit, "stride is %u", device->stride);
	if (device->format != audit->layout->id)
		return complain(audit, "format is %u, not %u", device->format, audit->layout->id);
	return NULL;
}

/* A watermark promises that no report with an earlier tick is still to come. */
static const char *check_watermark(struct audit *audit, __u64 seq, __u32 timestamp)
{
	__u64 ticks = extend_ticks(audit->ticks, timestamp);

	if (ticks < audit->watermark)
		return complain(audit, "watermark %llu had passed report %llu at tick %llu",
				audit->watermark, seq, ticks);
	return NULL;
}

/*
 * A record's seq can skip reports for two reasons. The device may have lost
 * them, and then the record says how many. Any others were dropped by the perf
 * ring, and then a PERF_RECORD_LOST must have come first, unless there was no
 * ring to put it in.
 */
static const char *check_seq(struct audit *audit, const struct perf_device_header *device)
{
	const struct model *model = audit->model;
	__u64 first = audit->seq, dropped;

	if (device->seq < first + device->lost)
		return complain(audit, "seq is %llu after %llu reports and %u more lost",
				device->seq, first, device->lost);
	if (model && device->seq > model->nr_reports)
		return complain(audit, "seq is %llu with only %zu reports produced",
				device->seq, model->nr_reports);
	if (device->lost && !audit->may_lose)
		return complain(audit, "lost is %u without an overflow", device->lost);

	dropped = device->seq - first - device->lost;
	if (dropped && !audit->unmapped && !(audit->may_drop && audit->after_lost_record))
		return complain(audit, "seq skips %llu reports from %llu for no reason",
				dropped, first);

	audit->lost += device->lost;
	audit->dropped += dropped;
	audit->seq = device->seq;
	audit->after_lost_record = false;
	audit->unmapped = false;

	if (model && device->seq > first && !audit->clock_discont_due)
		return check_watermark(audit, first, model->reports[first].totals.ticks);
	return NULL;
}

static const char *check_bytes(struct audit *audit, const __u8 *bytes, unsigned int stride)
{
	__u8 expected[LAYOUT_MAX_STRIDE] = {};

	if (audit->seq >= audit->model->nr_reports)
		return complain(audit, "report %llu was never produced", audit->seq);

	audit->layout->encode(&audit->model->reports[audit->seq], expected);
	for (unsigned int i = 0; i < stride; i++) {
		__u8 want = i < sizeof(expected) ? expected[i] : 0;

		if (bytes[i] != want)
			return complain(audit, "byte %u of report %llu is %#x, not %#x",
					i, audit->seq, bytes[i], want);
	}
	return NULL;
}

static const char *check_batch(struct audit *audit, const struct perf_device_header *device)
{
	bool discont = device->flags & PERF_DEVICE_FLAG_DISCONT;

	if (!device->nr || (device->nr > 1 && (size_t)device->nr * device->stride >
					      MIN(MAX_BATCH, audit->ring_size / 4)))
		return complain(audit, "a batch has %u reports", device->nr);
	if (audit->clock_discont_due || audit->announcement_due)
		return complain(audit, "reports overtook the CLOCK of a START or RESET");
	if (discont != audit->reports_discont_due && !(discont && audit->joined))
		return complain(audit, "DISCONT is %s on reports", discont ? "set" : "missing");

	audit->reports_discont_due = false;
	audit->joined = false;
	return NULL;
}

static const char *check_report(struct audit *audit, const __u8 *bytes, unsigned int stride)
{
	__u32 context = audit->layout->context(bytes);

	if (audit->model && check_bytes(audit, bytes, stride))
		return audit->complaint;
	if (check_watermark(audit, audit->seq, audit->layout->timestamp(bytes)))
		return audit->complaint;
	if (context && !(audit->known_contexts & context_bit(context)))
		return complain(audit, "report %llu overtook CONTEXT %u", audit->seq, context);

	audit->delivered++;
	audit->seq++;
	return NULL;
}

static const char *check_clock(struct audit *audit, const struct perf_device_clock *clock,
			       __u16 flags)
{
	bool discont = flags & PERF_DEVICE_FLAG_DISCONT;

	if (clock->__reserved)
		return complain(audit, "a CLOCK's reserved field is set");
	if (memcmp(clock->uuid, audit->layout->uuid, sizeof(clock->uuid)))
		return complain(audit, "a CLOCK has the wrong UUID");
	if (discont != audit->clock_discont_due)
		return complain(audit, "DISCONT is %s on a CLOCK", discont ? "set" : "missing");

	if (discont) {
		audit->watermark = 0;
		audit->known_contexts = 0;
	} else if (clock->ticks < audit->ticks) {
		return complain(audit, "ticks went back from %llu to %llu",
				audit->ticks, clock->ticks);
	}

	audit->ticks = clock->ticks;
	audit->watermark = MAX(audit->watermark, clock->watermark);
	audit->clock_discont_due = false;
	if (flags & PERF_DEVICE_FLAG_ANNOUNCE)
		audit->announcement_due = false;
	return NULL;
}

static const char *check_context(struct audit *audit, const struct perf_device_context *context)
{
	size_t len = strnlen(context->comm, sizeof(context->comm));
	static const char zeroes[sizeof(context->comm)];

	if (context->__reserved)
		return complain(audit, "a CONTEXT's reserved field is set");
	if (len == sizeof(zeroes) || memcmp(context->comm + len, zeroes, sizeof(zeroes) - len))
		return complain(audit, "the comm of context %llu is not padded with zeroes",
				context->id);
	if (audit->clock_discont_due)
		return complain(audit, "a CONTEXT overtook the CLOCK of a START or RESET");

	/*
	 * An id stays known when its context ends, because the record of the
	 * end may come before the context's last reports.
	 */
	audit->known_contexts |= context_bit(context->id);
	return NULL;
}

static const char *check_status(struct audit *audit, const struct perf_device_status *status)
{
	static const __u8 no_uuid[sizeof(status->uuid)];
	bool start = status->code == PERF_DEVICE_STATUS_START;

	if (status->__reserved)
		return complain(audit, "a STATUS's reserved field is set");
	if (memcmp(status->uuid, start ? audit->layout->uuid : no_uuid, sizeof(no_uuid)))
		return complain(audit, "status %u has the wrong UUID", status->code);

	if (start) {
		if (audit->running)
			return complain(audit, "START came twice");
		/*
		 * The value is the seq at which the stream started. If START
		 * had to wait for room in the ring, reports may have been
		 * dropped or lost since then.
		 */
		if (status->value > audit->seq ||
		    audit->seq - status->value > audit->dropped + audit->lost)
			return complain(audit, "START has the value %llu at seq %llu",
					status->value, audit->seq);
		audit->running = true;
	}
	if (start || status->code == PERF_DEVICE_STATUS_RESET) {
		audit->clock_discont_due = true;
		audit->announcement_due = true;
		audit->reports_discont_due = true;
	}
	if (status->code == PERF_DEVICE_STATUS_STOP)
		audit->running = false;
	return NULL;
}

static const char *check_item(struct audit *audit, const struct record *record, unsigned int i)
{
	const struct perf_device_status *status = record_item(record, i);
	const struct perf_device_header *device = &record->device;

	if (!audit->running &&
	    (device->kind != PERF_DEVICE_STATUS || status->code != PERF_DEVICE_STATUS_START))
		return complain(audit, "a record came outside START and STOP");

	switch (device->kind) {
	case PERF_DEVICE_REPORTS:
		return check_report(audit, record_item(record, i), device->stride);
	case PERF_DEVICE_CLOCK:
		return check_clock(audit, record_item(record, i), device->flags);
	case PERF_DEVICE_CONTEXT:
		return check_context(audit, record_item(record, i));
	case PERF_DEVICE_STATUS:
		return check_status(audit, status);
	default:
		return NULL;
	}
}

const char *audit_record(struct audit *audit, const struct record *record)
{
	const struct perf_device_header *device = &record->device;

	if (record->header.type == PERF_RECORD_LOST) {
		audit->lost_records += record->lost.records;
		audit->after_lost_record = true;
		return audit->may_drop ? NULL : complain(audit, "the ring lost records");
	}
	if (record->header.type != PERF_RECORD_DEVICE)
		return NULL;

	if (check_shape(audit, record) || check_seq(audit, device))
		return audit->complaint;
	if (device->flags & PERF_DEVICE_FLAG_LOST_UNKNOWN)
		audit->reports_discont_due = true;
	if (device->kind == PERF_DEVICE_REPORTS && check_batch(audit, device))
		return audit->complaint;

	for (unsigned int i = 0; i < device->nr; i++) {
		if (check_item(audit, record, i))
			return audit->complaint;
	}
	return NULL;
}

const char *audit_total(struct audit *audit, __u64 produced)
{
	if (audit->model && produced != audit->model->nr_reports)
		return complain(audit, "the count is %llu, but %zu reports were produced",
				produced, audit->model->nr_reports);
	if (audit->running)
		return complain(audit, "there is no STOP after seq %llu of %llu",
				audit->seq, produced);
	if (audit->delivered + audit->lost + audit->dropped != produced)
		return complain(audit, "%llu delivered + %llu lost + %llu dropped is not %llu",
				audit->delivered, audit->lost, audit->dropped, produced);
	return NULL;
}

void audit_join(struct audit *audit, const struct record *announcement)
{
	audit->seq = announcement->device.seq - announcement->device.lost;
	audit->dropped = audit->seq;
	audit->running = true;
	audit->joined = true;
	audit->clock_discont_due = announcement->device.flags & PERF_DEVICE_FLAG_DISCONT;
}
