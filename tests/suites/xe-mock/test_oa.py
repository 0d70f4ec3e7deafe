# SPDX-License-Identifier: GPL-2.0
"""Drive xe's OA PMUs over hand-filled buffers. Started by 'run'."""

import errno
import functools
import glob
import os
import re
import resource
import select
import struct
import subprocess
import tempfile

import common
import mock
import oa
import shares
from common import check_flow, check_lap, check_late, reports
from mock import FORMATS, MMIO_TRIGGER, SOURCE, SWITCH, TIMER, VALID, Device, Stream
from oa import Event, fails, same, sysctl, test, wait_for
from shares import Recording

IDLE, UNKNOWN = 0xffff, 0xfffe
RENDER, COMPUTE = 0x2000, 0x1a000
RING_TAIL, RING_HEAD, STATUS_HI = 0x30, 0x34, 0x238


def on_lunar_lake(function):
    @functools.wraps(function)
    def again():
        Device.default = "lnl"
        try:
            function()
        finally:
            Device.default = "tgl"

    again.__name__ += "_on_xe2"
    return again


oa.TESTS += [on_lunar_lake(shared) for shared in oa.TESTS if shared.__module__ == common.__name__]
# Only video engines have parallel queues in xe. That is tested below.
oa.TESTS.remove(shares.the_children_of_a_parallel_context_belong_to_its_process)


def counters(bank, numbers, offset, size):
    """The bytes of each of these counters, least significant first."""
    return {f"{bank}{n}": [*range(offset + size * i, offset + size * (i + 1))]
            for i, n in enumerate(numbers)}


def a40(numbers):
    return {f"a{n}": [*range(16 + 4 * n, 20 + 4 * n), 160 + n] for n in numbers}


def bc(offset):
    return counters("b", range(8), offset, 4) | counters("c", range(8), offset + 32, 4)


A24U40 = (counters("a", range(4), 16, 4) | a40(range(4, 24)) | a40(range(28, 32)) |
          counters("a", range(24, 28), 112, 4) | counters("a", range(32, 37), 144, 4) |
          counters("a", [37], 184, 4) | bc(192))
# After the accumulators of IGT and of Intel's metrics-discovery.
LAYOUTS = {
    8: {}, 9: {}, 14: {},
    10: a40(range(32)) | counters("a", range(32, 36), 144, 4) | bc(192),
    11: A24U40,
    12: A24U40,
    13: counters("a", range(28, 36), 160, 8) | bc(224),
    15: counters("mpec", range(8), 32, 8) | bc(96),
    16: counters("mpec", range(8), 32, 4) | bc(64),
    17: counters("pec", range(64), 32, 8),
    18: counters("pec", range(64), 32, 8) | bc(544),
    19: counters("pec", range(64), 32, 4),
    **dict.fromkeys((20, 22), counters("slot", range(32), 32, 8)),
    **dict.fromkeys((21, 23), counters("slot", range(32), 32, 4)),
    **dict.fromkeys((24, 25), counters("slot", range(36), 32, 8)),
}


def field_bytes(dev, report_format):
    """The bytes of each field that is made of whole ones."""
    fields = {}
    for path in glob.glob(f"{dev.pmu}/schema{report_format}/*.bits"):
        name = os.path.basename(path)
        if name not in ("reason.bits", "context.bits"):
            ranges = re.findall(r"(\d+)-(\d+)", dev.schema(report_format, name))
            fields[name.removesuffix(".bits")] = [byte for first, last in ranges for byte in
                                                  range(int(first) // 8, int(last) // 8 + 1)]
    return fields


def accepted(function, *args):
    try:
        function(*args).close()
    except OSError as error:
        same(error.errno, errno.EINVAL)
        return False
    return True


def constant(dev, name):
    with open(f"{dev.pmu}/constants/{name}") as file:
        return int(file.read())


def contexts(dev, data):
    """The context field of each report, from Xe-HP on."""
    at = 8 if dev.size == 256 else 16
    return [struct.unpack_from("<I", data, i + at)[0] >> 7 & 0xffff
            for i in range(0, len(data), dev.size)]


def drain(dev, event, *steps):
    """Write a report for each (id, flags), and one more that stays. Returns their contexts."""
    ticks = dev.now()
    dev.put(b"".join(dev.report(ticks, guc_id, 0, flags) for guc_id, flags in steps))
    return contexts(dev, event.take())


def occupy(dev, engine, guc_id):
    """Have the engine's registers show that it runs this context, or none."""
    dev.write(engine + RING_HEAD, 1 << 21 | 0x40)
    dev.write(engine + RING_TAIL, 0x40 if guc_id is None else 0x80)
    if guc_id is not None:
        dev.write(engine + STATUS_HI, guc_id << 7 | 1)


@test
def each_unit_has_a_pmu_that_streams():
    for model, units in mock.UNITS.items():
        for unit, (_, report_format, _) in enumerate(units):
            with Device(model, unit) as dev, Event(dev) as event:
                same(sorted(glob.glob("xe_*", root_dir=oa.PMUS)), sorted(u[0] for u in units))
                assert glob.glob(f"{dev.pmu}/../drm/card*/metrics/{mock.UUID}/id")
                check_flow(dev, event)
                _, _, _, rate, _, _, bits, _, uuid = event.clocks[-1]
                same((event.format, rate, bits, uuid.hex()),
                     (report_format, dev.rate, 32, mock.UUID.replace("-", "")))
                same(dev.read(mock.START_TRIGGER), 0x1234)


@test
def every_format_of_the_ioctl_has_its_layout_and_streams():
    for model, unit, want in (("tgl", 0, [8, 9, 10]), ("dg2", 0, [11, 12, 13, 14]),
                              ("mtl", 1, [15, 16]), ("lnl", 0, [*range(17, 26)])):
        with Device(model, unit) as dev:
            same([n for n in range(1, 28) if accepted(Event, dev, n)], want)
            same({FORMATS[n][:4] for n in FORMATS if accepted(Stream, dev, n)},
                 {FORMATS[n][:4] for n in want})
            for n in want:
                form = FORMATS[n]
                word = 4 if form.type in (mock.OAG, mock.OAR) else 8
                layout = LAYOUTS[n] | {"timestamp": [*range(word, 2 * word)]}
                if LAYOUTS[n]:
                    layout["gpu_ticks"] = [*range(3 * word, 4 * word)]
                same((dev.schema(n, "name"), int(dev.schema(n, "size"))), (form.name, form.size))
                same(field_bytes(dev, n), layout)

                dev.expect(n)
                with Event(dev, n) as event:
                    same(dev.read(mock.CONTROL) & 0x3ff,
                         form.bc << 9 | form.wide << 8 | form.select << (1 if unit else 2) | 1)
                    some = b"".join(dev.report(dev.now(), i, i) for i in range(3))
                    dev.put(some)
                    event.disable()
                    same((event.take(), event.format), (some, n))


@test
def a_unit_without_engines_has_no_context_and_mert_no_b_or_c_counters():
    with Device("lnl", 1) as dev:
        assert not os.path.exists(dev.pmu + "/schema16/context.bits")
    if mock.BACKPORT:
        return
    with Device("mert", 1) as dev:
        same(set(field_bytes(dev, 16)), {"timestamp", "gpu_ticks", *(f"mpec{n}" for n in range(8))})


@test
def the_context_and_the_reason_move_with_xe_hp():
    for model, context, reason in (("tgl", "69-79", "19-24"), ("dg2", "71-86", "19-25"),
                                   ("lnl", "135-150", "19-25")):
        with Device(model) as dev:
            same([dev.schema(dev.format, f"{name}.bits") for name in ("context", "reason")],
                 [context, reason])


@test
def the_constants_describe_the_primary_gt():
    want = {"device_id": 0xe20b, "revision": 4, "timestamp_frequency": 19200000,
            "slice_mask": 0x1f, "slice_total": 5, "subslice_mask": 0xfffff, "subslice_total": 20,
            "eu_total": 160, "l3_bank_total": 18, "compute_engine_total": 1,
            "copy_engine_total": 1, "slice_max": 5, "pixel_pipes": 5, "eu_threads": 8,
            "geometry_pipes": 1}
    for unit in 0, 3:
        with Device("bmg", unit) as dev:
            same({name: constant(dev, name) for name in os.listdir(dev.pmu + "/constants")}, want)
    with Device("tgl") as dev:
        same((constant(dev, "slice_mask"), constant(dev, "eu_threads")), (1, 0))


@test
def the_period_is_the_nearest_that_lets_no_counter_wrap_unseen():
    # The wrap time is 2^32 / (2 * EUs * clock): 17.2 ms, 1.75 ms, and 17.2 ms for PEC64u32.
    for model, report_format, asked, exponent, period in (
            ("tgl", 0, 105, 0, 105), ("tgl", 0, 1279000, 13, 853334),
            ("tgl", 0, 1281000, 14, 1706667), ("tgl", 0, 10**9, 16, 6826667),
            ("dg2", 0, 10**9, 14, 853334), ("lnl", 19, 10**9, 16, 6826667),
            ("lnl", 17, 10**9, 23, 873813334)):
        with Device(model) as dev, Event(dev, report_format, asked) as event:
            event.poll()
            same((dev.read(mock.TIMER_CONTROL), event.clocks[-1][4]), (exponent << 2 | 3, period))


@test
def the_oa_clock_can_outrun_the_command_streamer():
    with Device("dg2") as dev, Event(dev) as event:
        dev.write(mock.TIMESTAMP, 1 << 28)
        before = dev.now()
        event.poll()
        assert before <= event.clocks[-1][0] % 2**32 <= dev.now()


@test
def bad_terms_are_refused():
    with Device() as dev:
        for terms in ({"config": 0}, {"config": dev.metric_set + 1}, {"config": 2**32 - 1},
                      {"config": dev.metric_set | 1 << 40}, {"config1": 1},
                      {"report_format": 255}, {"period": 104}, {"period": 55924053335}):
            fails(errno.EINVAL, Event, dev, **terms)
        same(dev.state("wakerefs"), 0)
        Event(dev).close()


@test
def a_metric_set_that_fails_to_load_fails_the_open():
    with Device() as dev:
        dev.command("broken 1")
        fails(errno.ETIME, Event, dev)
        dev.command("broken 0")
        Event(dev).close()


@test
def the_pmu_is_never_more_open_than_the_ioctl():
    def allowed(function):
        os.seteuid(65534)
        try:
            function(dev).close()
        except PermissionError:
            return False
        finally:
            os.seteuid(0)
        return True

    with Device() as dev:
        old = sysctl("kernel/perf_event_paranoid", 1)
        try:
            # In Linux 6.18, xe's own rule asks for CAP_PERFMON whatever perf's says.
            for perf, xe, want in ((1, 1, (False, False)), (1, 0, (False, True)),
                                   (0, 1, (not mock.BACKPORT,) * 2), (0, 0, (True, True))):
                sysctl("kernel/perf_event_paranoid", perf)
                sysctl("dev/xe/observation_paranoid", xe)
                same((allowed(Event), allowed(Stream)), want)
        finally:
            sysctl("dev/xe/observation_paranoid", 1)
            sysctl("kernel/perf_event_paranoid", old)


@test
def a_report_split_across_the_end_arrives_whole():
    # The second unit's buffer is I/O memory.
    for model, unit in ("lnl", 2), ("mert", 1):
        if model not in mock.UNITS:
            continue
        with Device(model, unit) as dev, Event(dev, 15) as event:
            dev.expect(15)
            check_late(dev, event, check_lap(dev, event, 192), 192)


@test
def the_ioctl_still_reads_split_reports_losses_and_short_buffers():
    with Device("lnl", 2) as dev, Stream(dev, 15) as stream:
        dev.expect(15)
        check_lap(dev, stream, 192)
    with Device("lnl") as dev, Stream(dev) as stream:
        some = reports(dev, 5)
        dev.write(mock.STATUS, mock.REPORT_LOST)
        dev.put(b"".join(some))
        same((stream.take(576, chunk=1000), dev.offset(mock.HEAD)), (some[0], 576))
        same((stream.take(3 * 576), stream.losses), (b"".join(some[1:4]), 1))


@test
def a_tail_outside_the_buffer_is_not_followed():
    with Device() as dev:
        with Stream(dev) as stream:
            dev.command("reset silently")
            # Only the stream's timer looks at the tail, every 5 ms.
            same(select.select([stream.fd], [], [], 0.1)[0], [])
            fails(errno.EAGAIN, os.read, stream.fd, 256)
        with Event(dev) as event:
            dev.write(mock.TAIL, 2**32 - 1)
            same(event.take(), b"")


@test
def only_a_stream_that_has_a_file_counts_for_the_whitelist():
    with Device() as dev:
        with Event(dev):
            same(dev.state("whitelisted"), 0)
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limit[1]))
        try:
            fails(errno.EMFILE, Stream, dev)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limit)
        with Stream(dev):
            same(dev.state("whitelisted"), 1)
        same(dev.state("whitelisted"), 0)


@test
def the_units_of_a_gpu_stream_at_once():
    with Device("lnl") as dev, Event(dev) as event:
        with open(oa.PMUS + "xe_oam2/type") as file:
            dev.type = int(file.read())
        with Event(dev) as media:
            check_flow(dev, event)
            same((media.take(), media.format, dev.read(0x394194) & 1), (b"", 16, 1))


@test
def a_unit_that_is_found_off_was_reset():
    with Device() as dev, Event(dev) as event:
        dev.command("reset silently")
        wait_for(dev.enabled)
        same((event.take_codes(), dev.read(mock.START_TRIGGER)), ([oa.START, oa.RESET], 0x1234))
        dev.command("reset silently")
        event.disable()
        same(event.take_codes(), [oa.RESET, oa.STOP])


@test
def the_reset_of_an_observed_engine_counts():
    with Device("lnl") as dev, Event(dev) as event:
        for command in "create 0 2", "create 1 3", "create 2 1", "hang 0", "hang 1":
            dev.command(command)
        same(event.take_codes(), [oa.START])
        dev.command("hang 2")
        same(event.take_codes(), [oa.RESET])
        wait_for(lambda: dev.state("programmed") == 2)


@test
def a_reset_counts_while_the_event_is_disabled():
    with Device() as dev, Event(dev) as event:
        event.disable()
        dev.command("reset")
        event.enable()
        wait_for(dev.enabled)
        same(event.take_codes(), [oa.START, oa.STOP, oa.START, oa.RESET])
        same(dev.read(mock.START_TRIGGER), 0x1234)
        check_flow(dev, event)


@test
def unbinding_drains_and_revokes_an_open_event():
    with Device("lnl") as dev, Event(dev) as event:
        some = b"".join(reports(dev, 3))
        dev.command("create 0")
        dev.command("submit 0")
        dev.put(some)
        dev.command("unplug")
        event.poll(flush=False)
        same((b"".join(event.data), event.statuses[-1]), (some, (oa.STOP, 2)))
        same(glob.glob(oa.PMUS + "xe_*"), [])


@test
def only_a_context_switch_says_what_runs():
    for model in "dg2", "lnl":
        with Device(model) as dev, Event(dev) as event:
            same(drain(dev, event, (9, TIMER), (5, None), (9, TIMER), (9, MMIO_TRIGGER),
                       (5, SWITCH), (5, TIMER), (6, None), (0, TIMER), (0, TIMER)),
                 [IDLE, 5, 5, 5, IDLE, IDLE, 6, 6])


@test
def an_engine_that_goes_idle_does_not_hide_another():
    with Device("lnl") as dev, Event(dev) as event:
        same(drain(dev, event, (5, SWITCH | VALID | SOURCE), (6, None), (6, SWITCH), (6, TIMER),
                   (5, SWITCH | SOURCE), (0, TIMER)), [5, 6, 5, 5, IDLE])


@test
def a_context_that_is_older_than_the_stream_is_named_while_it_stays():
    with Device("lnl") as dev:
        occupy(dev, COMPUTE, 7)
        with Event(dev) as event:
            same(drain(dev, event, (0, TIMER), (6, None), (6, SWITCH), (0, TIMER)), [7, 6, 7])
            occupy(dev, COMPUTE, None)
            event.poll()
            same(drain(dev, event, (0, TIMER), (0, TIMER)), [IDLE, IDLE])

        # Once a switch has named it, its idle time is not its own.
        occupy(dev, RENDER, 8)
        with Event(dev) as event:
            same(drain(dev, event, (8, None), (8, SWITCH), (0, TIMER)), [8, IDLE])


@test
def no_context_is_kept_across_a_loss():
    with Device("lnl") as dev, Event(dev) as event:
        same(drain(dev, event, (5, None), (0, TIMER)), [5])
        occupy(dev, RENDER, 6)
        dev.write(mock.STATUS, mock.REPORT_LOST)
        event.poll()
        same(drain(dev, event, (0, TIMER)), [6])


@test
def the_ids_are_not_verified_by_a_register_that_reads_as_zero():
    with Recording("lnl", "firmware 3") as run:
        run.process("create 0", "submit 0")
        run.burst((0, 100))
    same(run.shares, {"[unknown]": 100})


@test
def processes_on_two_engines_at_once_are_several():
    with Recording("lnl") as run:
        dev = run.dev
        first = run.process("create 0 0", "submit 0", "create 1 1", "submit 1")
        run.process("create 2 2", "submit 2")
        run.burst((0, 1), (1, 2))
        second = run.process("create 3 1", "submit 3", "submit 3")
        dev.command("retire 3")
        run.burst((0, 100), (3, 200))
        for command in "retire 0", "retire 1":
            dev.command(command)
        run.burst((3, 4000))
    same(run.shares, {first: 3, "[several]": 300, second: 4000})


@test
def processes_whose_ids_look_the_same_are_several():
    # Tiger Lake's reports have 11 bits of the id. The stream has taken id 1.
    with Recording("tgl", "create 0", "submit 0") as run:
        run.burst((0, 1))
        second = run.process("reserve 2046", "create 1", "submit 1")
        same(run.dev.state("id1"), run.dev.state("id0") + 2048)
        run.burst((0, 20), (1, 40))
        run.dev.command("destroy 0")
        run.burst((1, 500))
    same(run.shares, {run.earlier: 1, "[several]": 60, second: 500})


@test
def a_multi_queue_group_runs_as_its_primary():
    with Recording("lnl") as run:
        first = run.process("create 0", "join 1 0", "submit 1")
        run.burst((0, 1))
        run.process("join 2 0")
        run.burst((0, 20))
        run.dev.command("destroy 2")
        run.burst((0, 2))
    same(run.shares, {first: 3, "[several]": 20})


@test
def each_id_of_a_parallel_queue_is_known_to_the_unit_of_its_engine():
    for model, unit, want in ("lnl", 2, [0, 1]), ("bmg", 2, [0]), ("bmg", 3, [1]), ("bmg", 0, []):
        with Device(model, unit) as dev:
            dev.command("create 0 3 2")
            with Event(dev) as event:
                event.poll()
                same(sorted({item[0] - dev.state("id0") for item in event.contexts
                             if item[2] == os.getpid()}), want)


@test
def perf_record_and_perf_script_print_known_counters_across_a_64_bit_wrap():
    want = {f"pec{n}": 2**33 + n for n in range(64)} | {"gpu_ticks": 2**32 + 777}

    with Device("lnl") as dev, tempfile.TemporaryDirectory() as folder:
        with subprocess.Popen(["perf", "record", "-q", "-N", "-B", "--synth=no", "-o",
                               folder + "/perf.data", "-a", "-c", "1000000", "-e",
                               f"xe_oa/metric_set={dev.metric_set}/", "--",
                               "sh", "-c", "echo; read -r line"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as record:
            assert record.stdout.readline()
            wait_for(dev.enabled)
            ticks = dev.now()
            wait_for(lambda: (dev.now() - ticks) % 2**32 > 4 * 19200)
            for i in range(4):
                dev.put(struct.pack("<68Q32x", TIMER, (ticks + 19200 * i) % 2**32, 0,
                                    want["gpu_ticks"] * i,
                                    *((i - 2) * want[f"pec{n}"] % 2**64 for n in range(64))))
            record.communicate(b"\n")
        same(record.returncode, 0)
        lines = subprocess.check_output(["perf", "script", "-i", folder + "/perf.data", "-F",
                                         "period,counters"], text=True).splitlines()

    # The first report only starts an interval.
    same(len(lines), 4)
    for line in lines[1:]:
        got = dict(re.findall(r"(\w+)=(\d+)", line))
        same((line.split()[0], {name: int(got[name]) for name in want}), ("1000000", want))


if mock.BACKPORT:
    oa.TESTS.remove(only_a_stream_that_has_a_file_counts_for_the_whitelist)
    oa.TESTS.remove(a_multi_queue_group_runs_as_its_primary)
oa.main()
