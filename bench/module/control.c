// SPDX-License-Identifier: GPL-2.0
/*
 * One source of reports and several paths to a reader, for comparing their costs.
 * The controls are in debugfs, under perf_bench/.
 *
 * feed		write "PATH TOTAL BURST PERIOD"; see source_feed()
 */

#include <linux/module.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "bench.h"

static const struct bench_path *const paths[] = {
	&aux_path, &device_path, &masked_path, &memcpy_path, &raw_path, &raw_8k_path,
	&raw_64k_path, &read_path, &read_bulk_path, &tracepoint_path,
};

static struct dentry *dir;

static ssize_t feed_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	char line[96] = {}, name[16];
	u64 total, burst, period;

	if (count >= sizeof(line))
		return -EINVAL;
	if (copy_from_user(line, buf, count))
		return -EFAULT;
	if (sscanf(line, "%15s %llu %llu %llu", name, &total, &burst, &period) != 4 ||
	    !total || !burst == !period || burst > RING_REPORTS)
		return -EINVAL;

	for (unsigned int i = 0; i < ARRAY_SIZE(paths); i++) {
		if (!strcmp(name, paths[i]->name))
			return source_feed(paths[i], total, burst, period) ?: count;
	}
	return -ENOENT;
}

static const struct file_operations feed_fops = {
	.owner	= THIS_MODULE,
	.write	= feed_write,
};

static int __init bench_init(void)
{
	int err;

	dir = debugfs_create_dir("perf_bench", NULL);

	err = source_init(dir);
	if (err)
		goto err_dir;
	err = copy_init();
	if (err)
		goto err_source;
	err = raw_init();
	if (err)
		goto err_copy;
	err = aux_init();
	if (err)
		goto err_raw;
	err = device_init(dir);
	if (err)
		goto err_aux;

	meter_init(dir);
	read_init(dir);
	probe_init(dir);
	debugfs_create_file("feed", 0200, dir, NULL, &feed_fops);
	return 0;

err_aux:
	aux_exit();
err_raw:
	raw_exit();
err_copy:
	copy_exit();
err_source:
	source_exit();
err_dir:
	debugfs_remove(dir);
	return err;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	debugfs_remove(dir);
	probe_exit();
	device_exit();
	aux_exit();
	raw_exit();
	copy_exit();
	source_exit();
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Benchmark of PERF_RECORD_DEVICE and its rivals");
MODULE_LICENSE("GPL");
