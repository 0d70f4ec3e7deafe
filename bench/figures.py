# SPDX-License-Identifier: GPL-2.0
"""Turn the measurements of bench/guest into costs and rows."""

from lib.cli import Refusal
from table import Row, at_least, at_most, columns

REPORT_SIZE, BURST = 256, 4096
SMALL_FILE, LARGE_FILE = 8 * BURST, 40 * BURST
PATHS = {
    "memcpy": "bare memcpy()",
    "device": "PERF_RECORD_DEVICE",
    "queue": "  with a queue",
    "raw": "RAW sample per report",
    "raw-8k": "RAW, 8 KiB batches",
    "raw-64k": "RAW, 64 KiB batches",
    "tracepoint": "tracepoint per report",
    "aux": "AUX, copied",
    "read": "read(), as i915",
    "read-bulk": "read(), no framing",
}


class Instructions:
    """The output of a boot in which a nanosecond is an instruction. Costs are per report."""

    def __init__(self, output: str) -> None:
        lines = (line.rpartition(" ") for line in output.splitlines())
        self.values = {key: int(value) for key, _, value in lines}

    def get(self, *words: object) -> int:
        return self.values[" ".join(map(str, words))]

    def surcharge(self, path: str) -> float:
        """copy_to_user() is a string instruction, which the emulator counts step by step, and
        memcpy() is a loop. So the read() paths are charged as if they had used memcpy() too."""
        if not path.startswith("read"):
            return 0
        return (self.get("emit", "memcpy", BURST) - self.get("emit", "read-bulk", BURST)) / BURST

    def emit(self, path: str, burst: int = BURST) -> float:
        return self.get("emit", path, burst) / burst + self.surcharge(path)

    def file(self, path: str) -> float:
        return ((self.get("file", path, LARGE_FILE) - self.get("file", path, SMALL_FILE))
                / (LARGE_FILE - SMALL_FILE) + self.surcharge(path))

    def framing(self, path: str) -> float:
        return self.get("size", path, LARGE_FILE) / (LARGE_FILE * REPORT_SIZE) - 1


def costs(m: Instructions, to_file: bool) -> str:
    lines = [["Reports per drain:", "1", "32", str(BURST), "To a file", "Framing"]]
    for path, name in PATHS.items():
        line = [name, *(f"{m.emit(path, burst):.0f}" for burst in (1, 32, BURST)), "-", "-"]
        if to_file and path not in ("memcpy", "queue"):
            line[4:] = f"{m.file(path):.0f}", f"{m.framing(path):.1%}"
        lines.append(line)

    return "\n".join([
        f"Guest instructions per {REPORT_SIZE}-byte report.",
        columns([line if to_file else line[:4] for line in lines], "<>>>>>"),
        f"The read() paths' counts include {m.surcharge('read'):+.0f}, to charge "
        "copy_to_user() as the memcpy() of the others.",
    ])


def emit(m: Instructions) -> list[Row]:
    def against(path: str, burst: int, limit: float = 0, ours: str = "device") -> Row:
        measure = f"Drain of {burst}{', with a queue' * (ours == 'queue')}: against {PATHS[path]}"
        ratio = m.emit(ours, burst) / m.emit(path, burst)
        return at_most(measure, ratio, limit) if limit else Row(measure, f"{ratio:.2f}x")

    return [
        against("memcpy", BURST, 1.15),
        at_least(f"Drain of {BURST}: cheaper than {PATHS['raw']}",
                 m.emit("raw") / m.emit("device"), 6),
        against("raw-8k", BURST, 1),
        *(against(path, BURST) for path in ("tracepoint", "read", "raw-64k", "aux")),
        against("raw-8k", 32, 1),
        against("raw-8k", 32, ours="queue"),
        against("aux", 32),
        against("raw", 1, 1),
        against("raw", 1, ours="queue"),
        against("aux", 1),
    ]


def file(m: Instructions) -> list[Row]:
    ours, framing = m.file("device"), m.framing("device")
    return [
        at_least("To a file: cheaper than a RAW sample per report", m.file("raw") / ours, 2),
        at_most("To a file: cost against read(), as i915", ours / m.file("read"), 1),
        Row("To a file: the same, copy_to_user() as counted",
            f"{ours / (m.file('read') - m.surcharge('read')):.2f}x"),
        Row(f"To a file: cost against {PATHS['read-bulk']}", f"{ours / m.file('read-bulk'):.2f}x"),
        at_most(f"To a file: cost against {PATHS['aux']}", ours / m.file("aux"), 1),
        Row("Framing: the whole perf.data", f"{framing:.2%}", "at most 2%", framing <= 0.02),
    ]


def framing(m: Instructions) -> list[Row]:
    rows = []
    for period in 5_000, 100_000, 1_000_000:
        payload = m.get("framing", period, "reports") * REPORT_SIZE
        share = m.get("framing", period, "bytes") / payload - 1
        rows.append(Row(f"Framing: simgpu's records at {10**6 // period} kHz", f"{share:.2%}",
                        "at most 2%", share <= 0.02))
    return rows


def rate(m: Instructions) -> list[Row]:
    rows = []
    for source, name in (("simgpu", "simgpu (up to 1000 kHz), default ring"),
                         ("default", "module's source, default ring"),
                         ("8M", "module's source, 8 MiB ring")):
        period = m.get("rate", source)
        khz = 10**6 / period if period else 0
        rows.append(Row(f"Rate without loss: {name}",
                        f"{khz:.0f} kHz" if period else "under 200 kHz",
                        "at least 200 kHz", khz >= 200))
    return rows


def irqs(m: Instructions) -> list[Row]:
    floor = m.get("irqs", "memcpy", 65536, 0)
    if m.get("irqs", "masked", 65536, 0) < 100 * floor:
        raise Refusal("the probe did not notice a 16 MiB copy with interrupts off")

    def bounded(measure: str, worst: int, limit: int) -> Row:
        return Row(f"IRQs off: {measure}", f"{worst} instructions", f"at most {limit}",
                   worst <= limit)

    return [
        Row("IRQs off: a stream with no reports", f"{floor} instructions"),
        bounded("backlog of 32 reports", m.get("irqs", "device", 32, 0), 6000),
        bounded("the same, 20,000 contexts", m.get("irqs", "device", 32, 20000), 6000),
        bounded("backlog of 128, one full record", m.get("irqs", "device", 128, 0), 15000),
        bounded("backlog of 65,536", m.get("irqs", "device", 65536, 0), 15000),
    ]


PARTS = {"emit": emit, "file": file, "framing": framing, "rate": rate, "irqs": irqs}
