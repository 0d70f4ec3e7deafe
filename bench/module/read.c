// SPDX-License-Identifier: GPL-2.0
/*
 * A stream like i915's: a timer wakes the reader, whose read() copies from the
 * device's ring. "read" puts a header before each report, as i915 does.
 * "read-bulk" has no framing at all, and is one copy_to_user().
 *
 * stream	poll and read it; reads never block
 */

#include <linux/module.h>
#include <linux/poll.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "bench.h"

static DECLARE_WAIT_QUEUE_HEAD(readers);
static const struct bench_path *ready;

static DEFINE_MUTEX(read_lock);	/* protects the read() in progress */
static char __user *next, *end;

static size_t read_forward(const void *reports, size_t nr)
{
	const struct read_header header = { .type = 1, .size = sizeof(header) + REPORT_SIZE };
	char __user *to = next;
	size_t done;

	nr = min(nr, (size_t)(end - to) / header.size);
	for (done = 0; done < nr; done++, to += header.size) {
		if (copy_to_user(to, &header, sizeof(header)) ||
		    copy_to_user(to + sizeof(header), reports + done * REPORT_SIZE, REPORT_SIZE))
			break;
	}

	next = to;
	return done;
}

static size_t read_bulk_forward(const void *reports, size_t nr)
{
	nr = min(nr, (size_t)(end - next) / REPORT_SIZE);
	if (copy_to_user(next, reports, nr * REPORT_SIZE))
		return 0;

	next += nr * REPORT_SIZE;
	return nr;
}

static void read_tick(const struct bench_path *path)
{
	WRITE_ONCE(ready, path);
	wake_up(&readers);
}

const struct bench_path read_path = { "read", read_forward, read_tick };
const struct bench_path read_bulk_path = { "read-bulk", read_bulk_forward, read_tick };

static ssize_t stream_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	const struct bench_path *path = xchg(&ready, NULL);
	u64 start = ktime_get_ns();

	guard(mutex)(&read_lock);

	next = buf;
	end = buf + count;
	if (path)
		source_drain(path);
	meter_charge(start);
	return next - buf;
}

static __poll_t stream_poll(struct file *file, poll_table *wait)
{
	poll_wait(file, &readers, wait);
	return READ_ONCE(ready) ? EPOLLIN : 0;
}

static const struct file_operations stream_fops = {
	.owner	= THIS_MODULE,
	.read	= stream_read,
	.poll	= stream_poll,
};

void read_init(struct dentry *dir)
{
	debugfs_create_file_unsafe("stream", 0400, dir, NULL, &stream_fops);
}
