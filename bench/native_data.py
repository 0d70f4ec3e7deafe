# SPDX-License-Identifier: GPL-2.0
"""Write the recordings that bench/native reads, and say what perf must find in them."""

import importlib
import random
import re
import struct
import subprocess
import sys
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

TASKS = {100: "game", 200: "encoder", 300: "compositor", 400: "browser"}
IDLE = -2
START, STOP, RESET = 1, 2, 4

REPORT_SIZE = 256
# The name of each counter, its 32-bit word, and the byte that holds bits 32 to 39, if any.
# This is the shape of the OA format A32u40_A4u32_B8_C8.
COUNTERS = [("gpu_ticks", 3, None),
            *((f"a{n}", 4 + n, 160 + n if n < 32 else None) for n in range(36)),
            *((f"b{n}", 48 + n, None) for n in range(8)),
            *((f"c{n}", 56 + n, None) for n in range(8))]
# Those of a Skylake GT2, whose RenderBasic has the most metrics of any in this format.
CONSTANTS = {"eu_total": 24, "subslice_total": 3, "slice_total": 1, "slice_mask": 1,
             "subslice_mask": 7, "timestamp_frequency": 10**9}
# In CYCLE reports the 32-bit timestamp and every counter wrap exactly once, so a recording
# of any length can repeat the same bytes. A tick is a nanosecond.
CYCLE = 1 << 14
PERIOD = (1 << 32) // CYCLE
# What the kernel makes of that period: one record for a drain every 17 ms, a CLOCK in each sixth.
PER_DRAIN, PER_CLOCK = 64, 6 * 64
# perf record ends a round when half of its 512 KiB ring is full.
ROUND_BYTES = 256 << 10

FUNCTIONS, CPUS, SAMPLE_SIZE, LOAD_ADDRESS = 256, 2, 56, 0x550000000000
RECORD_MMAP, MISC_USER = 1, 2


def load_generator(tree: Path) -> Any:
    """The generator of perf's own tests, which knows the records and the header's features."""
    sys.path.insert(0, str(tree / "tools/perf/tests/shell/lib"))
    return importlib.import_module("device_data")


def read_metrics(gen: Any, path: Path, name: str) -> list[Any]:
    """All the metrics of the set NAME in a file of definitions, whether available or not."""
    text = path.read_text().split(f'[set "{name}"]')[1].split("[set ")[0]
    return [gen.Metric(metric, " ".join(re.findall(r"^\texpr = (.*)", body, re.MULTILINE)))
            for metric, body in re.findall(r'\[metric "(\w+)"\]((?:\n\t.*)*)', text)]


def write_file(gen: Any, path: Path, event: Any, data: Iterable[bytes]) -> None:
    """Unlike the generator's as_file(), this never holds all the data."""
    gen.EVENTS = [event]
    recording = gen.recording(data)
    if not event.fields:
        recording.features = [pair for pair in recording.features if pair[0] != gen.HEADER_DEVICES]
    with path.open("wb") as file:
        recording.write_file(file)


class Reports:
    """A stream in which four processes take turns on a device, which is sometimes idle."""

    def __init__(self, gen: Any, mean_job: int, metrics: Sequence[Any] = (),
                 churn: bool = False) -> None:
        """A job lasts for MEAN_JOB reports on average. With CHURN, eight more contexts come and
        go in each drain, and in the second half each CLOCK follows a reset or a new enable."""
        rng = random.Random(1)
        self.gen, self.metrics, self.churn = gen, metrics, churn
        # For each report of the cycle, the pid that owns the interval before it.
        self.owners: list[int] = []
        while len(self.owners) < CYCLE:
            others = [pid for pid in (*TASKS, IDLE) if [pid] != self.owners[-1:]]
            self.owners += [rng.choice(others)] * rng.randrange(1, 2 * mean_job)
        del self.owners[CYCLE:]

        self.cycle = bytearray(CYCLE * REPORT_SIZE)
        self.store(0, "I", [1] * CYCLE)
        self.store(1, "I", [0 if pid == IDLE else 1 << 31 | pid for pid in self.owners])
        self.store(2, "I", range(0, 1 << 32, PERIOD))

        self.growth: dict[str, list[int]] = {}
        for name, word, high in COUNTERS:
            width = 40 if high else 32
            totals = sorted(rng.getrandbits(width) for _ in range(CYCLE))
            self.growth[name] = [(total - before) % (1 << width)
                                 for before, total in zip(totals[-1:] + totals, totals)]
            self.store(word, "I", [total & 0xffffffff for total in totals])
            if high:
                self.store(high, "B", [total >> 32 for total in totals])

    def store(self, index: int, code: Any, values: Iterable[int]) -> None:
        """Set one element of every report, which is seen as an array of the type CODE."""
        view = memoryview(self.cycle).cast(code)
        packed = memoryview(struct.pack(f"<{CYCLE}{code}", *values)).cast(code)
        view[index::REPORT_SIZE // view.itemsize] = packed

    def event(self) -> Any:
        field = self.gen.Field
        fields = [field("reason", "reason", [(0, 15)]), field("context", "context", [(32, 51)]),
                  field("timestamp", "timestamp", [(64, 95)])]
        for name, word, high in COUNTERS:
            ranges = [(32 * word, 32 * word + 31)] + ([(8 * high, 8 * high + 7)] if high else [])
            fields.append(field(name, "counter", ranges))
        return self.gen.Event(b"bench_gpu/all/", 4242, self.gen.GPU, b"all", "little", fields,
                              constants=CONSTANTS, set_name=b"bench", metrics=self.metrics)

    def restarts(self, count: int) -> range:
        """The reports that follow a reset or a new enable."""
        return range(count // 2 // PER_CLOCK * PER_CLOCK, count * self.churn, PER_CLOCK)

    def records(self, count: int) -> Iterator[bytes]:
        gen = self.gen

        def record(kind: int, nr: int, items: bytes | bytearray, seq: int, flags: int = 0) -> bytes:
            header = struct.pack("=HHIHHIQ", kind, flags, gen.SCHEMA_ID, nr, len(items) // nr, 0,
                                 seq)
            # Reports are written at the drain that follows them.
            drain = seq - seq % PER_DRAIN + PER_DRAIN if kind == gen.REPORTS else seq
            trailer = gen.trailer(0, gen.EPOCH + drain * PERIOD)
            return bytes(gen.record(gen.RECORD_DEVICE, header + items + trailer))

        def clock(seq: int, flags: int = 0) -> bytes:
            ticks = seq * PERIOD
            item = struct.pack("=6QI20x", ticks, gen.EPOCH + ticks, 0, 10**9, PERIOD, ticks, 32)
            return record(gen.CLOCK, 1, item, seq, flags)

        def status(code: int, seq: int) -> bytes:
            return record(gen.STATUS, 1, struct.pack("=I4xQ16x", code, seq * (code == START)), seq)

        def context(number: int, ticks: int, pid: int, end: bool = False) -> bytes:
            return struct.pack("=QQIII4x16s", number, ticks, pid, pid, end, TASKS[pid].encode())

        restarts = self.restarts(count)
        yield status(START, 0)
        for seq in range(0, count, PER_DRAIN):
            if seq in restarts:
                codes = (RESET,) if seq // PER_CLOCK % 2 else (STOP, START)
                yield from (status(code, seq) for code in codes)
            if not seq or seq in restarts:
                yield clock(seq, gen.DISCONT | gen.ANNOUNCE)
                yield record(gen.CONTEXT, len(TASKS),
                             b"".join(context(pid, 1, pid) for pid in TASKS), seq)
            elif seq % PER_CLOCK == 0:
                yield clock(seq)
            if self.churn:
                yield record(gen.CONTEXT, 16, b"".join(
                    context(1000 + seq + n, seq * PERIOD + end, min(TASKS), end)
                    for n in range(8) for end in (False, True)), seq)

            nr, at = min(PER_DRAIN, count - seq), seq % CYCLE * REPORT_SIZE
            yield record(gen.REPORTS, nr, self.cycle[at:at + nr * REPORT_SIZE], seq)
            if (seq + nr) * REPORT_SIZE % ROUND_BYTES == 0:
                yield gen.record(gen.RECORD_FINISHED_ROUND, b"")

        yield status(STOP, count)

    def write(self, path: Path, count: int) -> None:
        self.gen.REPORT_SIZE = REPORT_SIZE
        write_file(self.gen, path, self.event(), self.records(count))

    def totals(self, count: int) -> Counter[tuple[str, str]]:
        """The growth of each counter by command. An epoch's first report has no interval."""
        cycles, rest = divmod(count, CYCLE)
        firsts = Counter(seq % CYCLE for seq in (0, *self.restarts(count)))
        times = [cycles + (i < rest) - firsts[i] for i in range(CYCLE)]
        totals: Counter[tuple[str, str]] = Counter()

        for name, growth in self.growth.items():
            by_pid = dict.fromkeys(self.owners, 0)
            for pid, amount, repeats in zip(self.owners, growth, times):
                by_pid[pid] += amount * repeats
            totals.update({(name, TASKS.get(pid, "[idle]")): n for pid, n in by_pid.items()})
            totals[name, "[all]"] = sum(by_pid.values())
        return totals


class Samples:
    """cpu-clock samples without call chains, of four processes that run one program."""

    def __init__(self, gen: Any, program: Path) -> None:
        self.gen, self.program = gen, program
        listing = subprocess.run(["nm", "--defined-only", "--extern-only", "--print-size", program],
                                 check=True, stdout=subprocess.PIPE, text=True).stdout
        symbols = [(int(row[0], 16), row[3]) for row in map(str.split, listing.splitlines())
                   if row[2:3] == ["T"]]
        aliases = Counter(address for address, _ in symbols)
        self.functions = random.Random(2).sample(
            [symbol for symbol in symbols if aliases[symbol[0]] == 1], FUNCTIONS)

    def write(self, path: Path, count: int) -> Counter[tuple[str, str]]:
        """Returns the number of samples by command and function."""
        gen, rng = self.gen, random.Random(3)
        hits = rng.choices(self.functions, [1 / rank for rank in range(1, FUNCTIONS + 1)], k=count)
        pids = list(TASKS)
        per_round = ROUND_BYTES // SAMPLE_SIZE * CPUS

        def pid_of(i: int) -> int:
            """A CPU runs one process for 16 samples."""
            return pids[(i // (16 * CPUS) + i % CPUS) % len(pids)]

        def tasks() -> Iterator[bytes]:
            for pid, comm in TASKS.items():
                name = struct.pack("=II", pid, pid) + gen.pad(comm.encode() + b"\0")
                mapping = struct.pack("=II3Q", pid, pid, LOAD_ADDRESS, self.program.stat().st_size,
                                      0) + gen.pad(bytes(self.program) + b"\0")
                yield gen.record(gen.RECORD_COMM, name + gen.trailer(0, 0))
                yield gen.record(RECORD_MMAP, mapping + gen.trailer(0, 0), MISC_USER)

        def samples() -> Iterator[bytes]:
            # The generator's encoder would take too long over millions of samples.
            pack = struct.Struct("=IHHQQIIQIIQ").pack
            for first in range(0, count, per_round):
                for cpu in range(CPUS):
                    for i in range(first + cpu, min(first + per_round, count), CPUS):
                        pid = pid_of(i)
                        yield pack(gen.RECORD_SAMPLE, MISC_USER, SAMPLE_SIZE, gen.event_id(0),
                                   LOAD_ADDRESS + hits[i][0], pid, pid,
                                   gen.EPOCH + i * gen.MS // CPUS, cpu, 0, gen.MS)
                yield gen.record(gen.RECORD_FINISHED_ROUND, b"")

        write_file(gen, path, gen.Event(b"cpu-clock", 1), chain(tasks(), samples()))
        return Counter((TASKS[pid_of(i)], name) for i, (_, name) in enumerate(hits))
