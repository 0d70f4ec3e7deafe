// SPDX-License-Identifier: GPL-2.0
/*
 * The device. Its ring is filled once, so that producing a report costs the CPU
 * nothing, as with DMA.
 *
 * drain_interval	ns between drains; set it before opening an event
 * head			the number of the next report
 * busy			ns that CPU 0 was not idle since the last feed began
 */

#include <linux/completion.h>
#include <linux/kernel_stat.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "bench.h"

u64 drain_interval = 20 * NSEC_PER_MSEC;

static u32 (*ring)[REPORT_WORDS];
static DECLARE_COMPLETION(fed);

static DEFINE_MUTEX(lock);	/* protects the rest */
static u64 head, busy_before;
static struct feed {
	const struct bench_path *path;
	u64 first, end, burst, period, start;
} feed;

static u64 busy_ns(void)
{
	u64 idle = get_cpu_idle_time_us(0, NULL) + get_cpu_iowait_time_us(0, NULL);

	return ktime_get_ns() - idle * NSEC_PER_USEC;
}

static u64 source_tail(void)
{
	if (!feed.period)
		return min(feed.end, head + feed.burst);

	return min(feed.end, feed.first + div64_u64(ktime_get_ns() - feed.start, feed.period));
}

/* Forward what is waiting, if @path is the one being fed. */
void source_drain(const struct bench_path *path)
{
	u64 tail;

	guard(mutex)(&lock);

	if (feed.path != path || head == feed.end)
		return;

	tail = source_tail();
	/* The ring has overflowed. */
	if (tail - head > RING_REPORTS)
		head = tail - RING_REPORTS;

	while (head < tail) {
		size_t slot = head % RING_REPORTS;
		size_t nr = min(tail - head, RING_REPORTS - slot);
		size_t done = path->forward(ring[slot], nr);

		head += done;
		if (done < nr)
			return;
	}

	if (head == feed.end) {
		meter_stop();
		complete(&fed);
	}
}

static void tick(struct work_struct *work);
static DECLARE_DELAYED_WORK(tick_work, tick);
static unsigned long tick_delay;

/* As the core schedules the drains of a stream. */
static void schedule_tick(void)
{
	queue_delayed_work_on(0, system_highpri_wq, &tick_work, tick_delay);
}

static void tick(struct work_struct *work)
{
	meter_drain();
	feed.path->tick(feed.path);
	schedule_tick();
}

/*
 * Produce @total reports for @path and wait until it has consumed them. One lands
 * every @period ns or, if that is 0, each drain finds @burst of them.
 */
int source_feed(const struct bench_path *path, u64 total, u64 burst, u64 period)
{
	int err;

	scoped_guard(mutex, &lock) {
		if (feed.path)
			return -EBUSY;

		feed = (struct feed) { path, head, head + total, burst, period, ktime_get_ns() };
		meter_start();
		busy_before = busy_ns();
		reinit_completion(&fed);
	}

	tick_delay = max(nsecs_to_jiffies(drain_interval), 1);
	if (path->tick)
		schedule_tick();
	err = wait_for_completion_interruptible(&fed);
	cancel_delayed_work_sync(&tick_work);

	guard(mutex)(&lock);
	feed.path = NULL;
	return err;
}

static int busy_get(void *data, u64 *value)
{
	*value = busy_ns() - busy_before;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(busy_fops, busy_get, NULL, "%llu\n");

int source_init(struct dentry *dir)
{
	ring = vmalloc_array(RING_REPORTS, REPORT_SIZE);
	if (!ring)
		return -ENOMEM;

	for (unsigned int i = 0; i < RING_REPORTS; i++) {
		for (unsigned int word = 0; word < REPORT_WORDS; word++)
			ring[i][word] = report_word(i, word);
	}

	debugfs_create_u64("drain_interval", 0600, dir, &drain_interval);
	debugfs_create_u64("head", 0600, dir, &head);
	debugfs_create_file_unsafe("busy", 0400, dir, NULL, &busy_fops);
	return 0;
}

void source_exit(void)
{
	vfree(ring);
}
