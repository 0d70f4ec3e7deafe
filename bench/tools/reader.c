// SPDX-License-Identifier: GPL-2.0
/*
 * "perf record" for the paths that perf cannot record: copy the read() stream or
 * the AUX area to a file while a command runs.
 */

#include <poll.h>
#include <string.h>
#include <sys/wait.h>

#include "util.h"

/* The size of perf's ring in the same measurements. */
#define AUX_SIZE	(8 << 20)
#define DATA_SIZE	(16 * PAGE)

static struct perf_event_mmap_page *control;
static char *aux, buffer[2 << 20];

static void write_all(int out, const char *data, size_t size)
{
	if (write(out, data, size) != (ssize_t)size)
		err(1, "write");
}

static void drain_stream(int in, int out)
{
	ssize_t size = read(in, buffer, sizeof(buffer));

	if (size < 0)
		err(1, "read");
	write_all(out, buffer, size);
}

static int open_aux(void)
{
	struct perf_event_attr attr = {
		.sample_period	= 1,
		.sample_type	= PERF_SAMPLE_TIME,
		.sample_id_all	= 1,
	};
	int fd = open_event("bench_aux", &attr);

	control = map_or_die(fd, PAGE + DATA_SIZE, PROT_READ | PROT_WRITE, 0);
	control->aux_offset = PAGE + DATA_SIZE;
	control->aux_size = AUX_SIZE;
	aux = map_or_die(fd, AUX_SIZE, PROT_READ | PROT_WRITE, control->aux_offset);
	return fd;
}

/* The PERF_RECORD_AUX records are thrown away. */
static void drain_aux(int in, int out)
{
	__u64 head = __atomic_load_n(&control->aux_head, __ATOMIC_ACQUIRE);
	__u64 tail = control->aux_tail;

	while (tail < head) {
		size_t offset = tail % AUX_SIZE;
		size_t size = head - tail < AUX_SIZE - offset ? head - tail : AUX_SIZE - offset;

		write_all(out, aux + offset, size);
		tail += size;
	}
	__atomic_store_n(&control->aux_tail, tail, __ATOMIC_RELEASE);
	control->data_tail = control->data_head;
}

int main(int argc, char **argv)
{
	struct pollfd fds[2] = { { .events = POLLIN }, { .events = POLLIN } };
	void (*drain)(int in, int out);
	int out, status;
	pid_t child;

	if (argc > 3 && !strcmp(argv[1], "aux")) {
		fds[0].fd = open_aux();
		drain = drain_aux;
	} else if (argc > 3 && !strcmp(argv[1], "stream")) {
		fds[0].fd = open_or_die(CONTROLS "stream", O_RDONLY);
		drain = drain_stream;
		/* Or the first drain would pay for its page faults. */
		memset(buffer, 1, sizeof(buffer));
	} else {
		errx(2, "usage: reader aux|stream FILE COMMAND...");
	}
	out = open_or_die(argv[2], O_WRONLY | O_CREAT | O_TRUNC);

	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		execvp(argv[3], argv + 3);
		err(127, "%s", argv[3]);
	}
	fds[1].fd = syscall(SYS_pidfd_open, child, 0);
	if (fds[1].fd < 0)
		err(1, "pidfd_open");

	while (!fds[1].revents) {
		if (poll(fds, 2, -1) < 0)
			err(1, "poll");
		drain(fds[0].fd, out);
	}

	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "%s failed", argv[3]);
	return 0;
}
