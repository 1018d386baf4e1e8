"""The memory and the cores that this process is given, which in a container or a cluster job are not the host's."""

import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

ROOT = Path("/")
_MEBIBYTE = 2**20


def usable_memory() -> int:
    """The least, in bytes, that the machine, the control groups, Slurm and `ulimit` allow."""
    import psutil

    limits = [int(psutil.virtual_memory().total)]
    for group in _control_groups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _numbers_in(group / name)
    limits.append(_slurm("MEM_PER_NODE") * _MEBIBYTE)
    limits.append(_slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE") * _MEBIBYTE)
    if hasattr(psutil, "RLIMIT_AS"):
        # These count address space, of which the loaded libraries take much.
        process = psutil.Process()
        taken = process.memory_info()
        limits.append(process.rlimit(psutil.RLIMIT_AS)[0] - taken.vms)
        limits.append(process.rlimit(psutil.RLIMIT_DATA)[0] - taken.data)
    return _least(limits)


def usable_cores() -> int:
    """The least that the machine, the process's affinity, the control groups and Slurm allow.

    `joblib.cpu_count` is slow to import, and sees neither Slurm nor the quota of a nested group.
    """
    limits = [os.cpu_count() or 1, _slurm("CPUS_PER_TASK"), _slurm("CPUS_ON_NODE")]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    for group in _control_groups("cpu"):
        match _numbers_in(group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period]:
                limits.append(math.ceil(quota / period))
    return _least(limits)


def _least(limits: list[int]) -> int:
    """Zero or less stands for no limit."""
    return min(limit for limit in limits if limit > 0)


def _slurm(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's groups and of all above them, since each limits those below."""
    for line in _text(ROOT / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # Version 2 has one tree for all controllers.
            top = ROOT / "sys/fs/cgroup"
        elif controller in controllers.split(","):
            top = ROOT / "sys/fs/cgroup" / controller
        else:
            continue
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            yield top / folder


def _numbers_in(*files: Path) -> list[int]:
    """Without "max" and "-1", which set no limit."""
    return [int(word) for file in files for word in _text(file).split() if word.isdecimal()]


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""
