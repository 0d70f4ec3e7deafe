// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_RECORD_DEVICE, from the stream PMU bench_device.
 *
 * contexts	write how many contexts are to be live
 * queue	write 1 to have a queue, as a device whose firmware schedules, and 0 for none
 */

#include <linux/device/faux.h>
#include <linux/module.h>
#include <linux/perf_device.h>
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>
#include <linux/xarray.h>

#include "bench.h"

static struct faux_device *parent;
static struct perf_device *stream;
static u64 last_ticks;

static DEFINE_MUTEX(contexts_lock);
static DEFINE_XARRAY(contexts);
static unsigned long nr_contexts;
static struct perf_device_queue *queue;

static const struct perf_device_field field = {
	.name	= "first_word",
	.bits	= { { 0, 32 } },
	.role	= PERF_DEVICE_ROLE_TIMESTAMP,
};

static const struct perf_device_schema schema = {
	.id		= 1,
	.name		= "bench",
	.size		= REPORT_SIZE,
	.fields		= &field,
	.nr_fields	= 1,
};

static size_t device_forward(const void *reports, size_t nr)
{
	struct perf_device_frag frag = { IOSYS_MAP_INIT_VADDR((void *)reports), nr * REPORT_SIZE };

	return perf_device_emit(stream, &frag, 1);
}

/* The core schedules the drains. */
const struct bench_path device_path = { "device", device_forward };

static int device_open(struct perf_device *pdev, const struct perf_event_attr *attr,
		       struct perf_device_config *config)
{
	config->schema = &schema;
	config->drain_interval = drain_interval;
	config->clock_rate = NSEC_PER_SEC;
	config->clock_bits = 32;
	return 0;
}

/* The source runs only while it is fed. */
static int device_start(struct perf_device *pdev)
{
	return 0;
}

static void device_nop(struct perf_device *pdev)
{
}

static bool device_drain(struct perf_device *pdev, u64 *watermark)
{
	meter_drain();
	/* Like i915 and xe, read no clock for this. They have it from their last report. */
	*watermark = last_ticks;
	source_drain(&device_path);
	return true;
}

static int device_read_clock(struct perf_device *pdev, u64 *ticks)
{
	last_ticks = ktime_get_ns();
	*ticks = last_ticks;
	return 0;
}

static const struct perf_device_ops ops = {
	.open		= device_open,
	.close		= device_nop,
	.start		= device_start,
	.stop		= device_nop,
	.drain		= device_drain,
	.read_clock	= device_read_clock,
};

static int contexts_set(void *data, u64 nr)
{
	guard(mutex)(&contexts_lock);

	for (; nr_contexts < nr; nr_contexts++) {
		struct perf_device_ctx *ctx;

		ctx = perf_device_ctx_begin(stream, nr_contexts, ktime_get_ns(), task_tgid(current),
					    task_pid(current), "bench", GFP_KERNEL);
		if (!ctx || xa_insert(&contexts, nr_contexts, ctx, GFP_KERNEL)) {
			perf_device_ctx_end(ctx, ktime_get_ns());
			return -ENOMEM;
		}
	}

	while (nr_contexts > nr)
		perf_device_ctx_end(xa_erase(&contexts, --nr_contexts), ktime_get_ns());
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(contexts_fops, NULL, contexts_set, "%llu\n");

static int queue_set(void *data, u64 on)
{
	guard(mutex)(&contexts_lock);

	perf_device_queue_remove(queue);
	queue = on ? perf_device_queue_add(stream, 0, NULL, NULL, "", GFP_KERNEL) : NULL;
	return on && !queue ? -ENOMEM : 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(queue_fops, NULL, queue_set, "%llu\n");

int device_init(struct dentry *dir)
{
	struct perf_device_info info = {
		.module		= THIS_MODULE,
		.ops		= &ops,
		.schemas	= &schema,
		.nr_schemas	= 1,
		.period_min	= 1,
		.period_max	= NSEC_PER_SEC,
	};

	parent = faux_device_create("perf_bench", NULL, NULL);
	if (!parent)
		return -ENODEV;

	info.parent = &parent->dev;
	stream = perf_device_register("bench_device", &info);
	if (IS_ERR(stream)) {
		faux_device_destroy(parent);
		return PTR_ERR(stream);
	}

	debugfs_create_file_unsafe("contexts", 0200, dir, NULL, &contexts_fops);
	debugfs_create_file_unsafe("queue", 0200, dir, NULL, &queue_fops);
	return 0;
}

void device_exit(void)
{
	contexts_set(NULL, 0);
	queue_set(NULL, 0);
	perf_device_unregister(stream);
	faux_device_destroy(parent);
}
