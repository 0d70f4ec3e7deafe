# SPDX-License-Identifier: GPL-2.0
"""Whom perf charges for a named metric under GuC submission, on i915 and xe alike."""

import collections
import contextlib
import os
import re
import subprocess
import tempfile

import mock
from oa import Event, same, test, wait_for

METRIC = "GpuCoreClocks"


class Recording(contextlib.ExitStack):
    """perf record on a new device, after these commands. Afterwards it has the shares."""

    def __init__(self, model, *commands):
        super().__init__()
        self.clocks = 0
        self.shares = None
        with self.guard():
            self.dev = self.enter_context(mock.Device(model))
            self.enter_context(self.dev.render_node())
            self.path = self.enter_context(tempfile.TemporaryDirectory()) + "/perf.data"
            self.earlier = self.process(*commands) if commands else None
            self.perf = self.enter_context(subprocess.Popen(
                ["perf", "record", "-q", "-N", "-B", "--synth=no", "-o", self.path, "-a",
                 "-e", self.dev.event, "--", "sh", "-c", "echo; read -r line"],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            assert self.perf.stdout.readline(), "perf record has failed"
            wait_for(self.dev.enabled)

    @contextlib.contextmanager
    def guard(self):
        """Clean up after a failure."""
        try:
            yield
        except BaseException:
            super().__exit__(None, None, None)
            raise

    def __exit__(self, error, *rest):
        with self.guard():
            self.perf.communicate(b"\n")
            if not error:
                # perf says so if an unplug has ended its stream early.
                same(self.perf.returncode, 0 if os.path.exists(self.dev.pmu) else 255)
                self.shares = self.read()
        return super().__exit__(error, *rest)

    def read(self):
        """The metric of each process id, and of each name in brackets."""
        shares = collections.Counter()
        text = subprocess.check_output(["perf", "script", "-i", self.path, "--device-counter",
                                        METRIC, "-F", "comm,pid,counters"], text=True)
        for comm, pid, value in re.findall(rf"(\S+) +(-?\d+) .*\b{METRIC}=(\d+)", text):
            shares[comm if comm.startswith("[") else int(pid)] += int(value)
        return dict(+shares)

    def process(self, *commands):
        """Give the commands from a new process, and return its id."""
        script = 'for command; do echo "$command" || exit; done'
        with subprocess.Popen(["sh", "-c", script, "sh", *commands],
                              stdout=self.dev.control) as process:
            same(process.wait(), 0)
        return process.pid

    def burst(self, *turns):
        """Let the GPU run, and then go idle.

        A turn is a context, the clocks that it takes, and perhaps the flags of its report.
        The context is the mock's number for it, that and a child's number, or None for idle.
        """
        dev = self.dev
        start, step = dev.now(), dev.rate // 10000
        # The newest report stays in the buffer, so the idle one is written twice.
        turns = [(None, 0), *turns, (None, 0), (None, 0)]
        data = b""
        for i, (context, clocks, *flags) in enumerate(turns):
            context, child = context if isinstance(context, tuple) else (context, 0)
            guc_id = None if context is None else dev.state(f"id{context}") + child
            data += dev.report(start + i * step, guc_id, self.clocks, *flags)
            self.clocks += clocks

        # The kernel dates the next command a little early, so leave a wide margin.
        wait_for(lambda: (dev.now() - start) % 2**32 > len(turns) * step + dev.rate // 20)
        dev.put(data)
        wait_for(dev.drained)


@test
def two_processes_get_their_own_share_through_reused_ids_a_reset_and_an_unplug():
    for model in mock.GUC_MODELS:
        # The first process has work from before the recording.
        with Recording(model, "create 0", "submit 0") as run:
            dev, first = run.dev, run.earlier
            second = run.process("create 1", "submit 1")
            run.burst((0, 1), (1, 1000), (0, 2), (None, 50), (1, 2000))

            old = dev.state("id0")
            dev.command("retire 0")
            dev.give_up_id(0)
            heir = run.process("create 2", "submit 2")
            same(dev.state("id2"), old)
            run.burst((2, 30), (1, 4000))

            programmed = dev.state("programmed")
            dev.command("reset")
            wait_for(lambda: dev.state("programmed") > programmed and dev.enabled())
            run.burst((1, 8000), (2, 60))

            old = dev.state("id1")
            dev.command("retire 1")
            dev.command("destroy 1")
            last = run.process("create 3", "submit 3")
            same(dev.state("id3"), old)
            run.burst((3, 700), (2, 120))
            dev.command("unplug")
        same(run.shares, {first: 3, second: 15000, heir: 210, last: 700, "[idle]": 50})


@test
def the_owner_of_a_held_back_report_is_still_announced():
    with mock.Device(mock.GUC_MODELS[0]) as dev, Event(dev) as event:
        dev.command("create 0")
        dev.command("submit 0")
        # The newest report stays in the buffer, and here it outlasts its context.
        dev.put(dev.report(dev.now(), dev.state("id0"), 0))
        dev.command("retire 0")
        dev.command("destroy 0")
        same(event.take(), b"")

        # A file that begins at this announcement needs the context's beginning and end.
        event.contexts.clear()
        event.poll()
        same({item[4] for item in event.contexts if item[2] == os.getpid()}, {0, 1})


@test
def the_children_of_a_parallel_context_belong_to_its_process():
    with Recording(mock.GUC_MODELS[-1]) as run:
        first = run.process("create 0 0 3", "submit 0")
        run.burst((0, 1), ((0, 1), 2), ((0, 2), 4), ((0, 3), 8))
        old = run.dev.state("id0")
        run.dev.command("retire 0")
        run.dev.command("destroy 0")
        second = run.process("create 1 0 2", "submit 1")
        same(run.dev.state("id1"), old)
        run.burst((1, 100), ((1, 1), 200), ((1, 2), 400))
    same(run.shares, {first: 7, second: 300, "[unknown]": 408})


@test
def ids_that_do_not_verify_have_no_owner():
    for model, firmware in (mock.GUC_MODELS[0], 1), (mock.GUC_MODELS[-1], 2):
        with Recording(model, f"firmware {firmware}", "create 0", "submit 0") as run:
            run.process("create 1", "submit 1")
            run.burst((0, 100), (1, 200))
        same(run.shares, {"[unknown]": 300})
