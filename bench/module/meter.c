// SPDX-License-Identifier: GPL-2.0
/*
 * What a whole drain costs: all that its worker runs between two sleeps, and what
 * is charged on top. It needs no lock, since the guest has one CPU.
 *
 * drain_cost	the mean over the last feed, in ns
 */

#include <linux/math64.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>

#include "bench.h"

static struct meter {
	struct task_struct *worker;
	u64 since, runtime, cost, drains;
	bool on;
} meter;

void meter_start(void)
{
	meter = (struct meter) { .on = true, .since = ktime_get_ns() };
}

void meter_stop(void)
{
	meter.on = false;
}

/* A drain begins. The worker's run time is that of its last sleep, so count the drain before. */
void meter_drain(void)
{
	if (!meter.on || !(current->flags & PF_WQ_WORKER))
		return;

	if (current == meter.worker) {
		meter.cost += current->se.sum_exec_runtime - meter.runtime;
		meter.drains++;
	}
	meter.worker = current;
	meter.runtime = current->se.sum_exec_runtime;
}

/* Add the time from @start to now, if that is all within one feed. */
void meter_charge(u64 start)
{
	if (meter.on && start > meter.since)
		meter.cost += ktime_get_ns() - start;
}

static int cost_get(void *data, u64 *value)
{
	if (!meter.drains)
		return -ENODATA;

	*value = div64_u64(meter.cost, meter.drains);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(cost_fops, cost_get, NULL, "%llu\n");

void meter_init(struct dentry *dir)
{
	debugfs_create_file_unsafe("drain_cost", 0400, dir, NULL, &cost_fops);
}
