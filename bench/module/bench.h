/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_H
#define BENCH_H

#include <linux/debugfs.h>
#include <linux/types.h>

#include "report.h"

/* One way from the device's ring to a reader. */
struct bench_path {
	const char *name;
	/* Pass on @nr adjacent reports, and return how many were consumed. */
	size_t (*forward)(const void *reports, size_t nr);
	/* Runs on CPU 0 once in each drain interval, unless it is NULL. */
	void (*tick)(const struct bench_path *path);
};

extern const struct bench_path aux_path, device_path, masked_path, memcpy_path, raw_path,
	raw_8k_path, raw_64k_path, read_path, read_bulk_path, tracepoint_path;

/* source.c */
extern u64 drain_interval;

int source_feed(const struct bench_path *path, u64 total, u64 burst, u64 period);
void source_drain(const struct bench_path *path);
int source_init(struct dentry *dir);
void source_exit(void);

/* meter.c */
void meter_start(void);
void meter_stop(void);
void meter_drain(void);
void meter_charge(u64 start);
void meter_init(struct dentry *dir);

int aux_init(void);
void aux_exit(void);
int copy_init(void);
void copy_exit(void);
int device_init(struct dentry *dir);
void device_exit(void);
void probe_init(struct dentry *dir);
void probe_exit(void);
int raw_init(void);
void raw_exit(void);
void read_init(struct dentry *dir);

#endif
