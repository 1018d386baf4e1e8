import os
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from potentials import Space, search
from potentials.tasks import workers
from trees.common.machine import allotment
from trees.common.machine.allotment import usable_cores, usable_memory

GIB = 2**30


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A machine with 64 GiB and 64 cores. Call it with the process's groups and the files of their tree."""
    monkeypatch.setattr(allotment, "ROOT", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GIB))
    monkeypatch.delattr(psutil, "RLIMIT_AS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "environ", {})

    def set_up(groups, files):
        texts = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return set_up


def version_1(memory, quota):
    return {"memory/memory.limit_in_bytes": memory, "cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": 100_000}


DOCKER_1 = "5:cpuset:/docker/a\n4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n1:name=systemd:/docker/a\n0::/"
NESTED = {
    "job/memory.max": 3 * GIB,
    "job/cpu.max": "400000 100000",
    "job/step:0/memory.max": "max",
    "job/step:0/cpu.max": "800000 100000",
    "other/memory.max": GIB,
}
GROUPS = {
    "container, version 2": ("0::/", {"memory.max": 2 * GIB, "cpu.max": "150000 100000"}, 2, 2),
    "no limit, version 2": ("0::/", {"memory.max": "max", "cpu.max": "max 100000"}, 64, 64),
    "throttled": ("0::/", {"memory.max": "max", "memory.high": GIB, "cpu.max": "1000 100000"}, 1, 1),
    "limit on a parent": ("0::/job/step:0", NESTED, 3, 4),
    "container, version 1": (DOCKER_1, version_1(2 * GIB, 300_000), 2, 3),
    "no limit, version 1": (DOCKER_1, version_1(2**63 - 4096, -1), 64, 64),
    "job, version 1": ("4:memory:/slurm/job/step", {"memory/slurm/job/memory.limit_in_bytes": 5 * GIB}, 5, 64),
}


@pytest.mark.parametrize(("groups", "files", "gibibytes", "cores"), GROUPS.values(), ids=GROUPS)
def test_control_groups(host, groups, files, gibibytes, cores):
    host(groups, files)
    assert (usable_memory(), usable_cores()) == (gibibytes * GIB, cores)


@pytest.mark.parametrize(
    ("variables", "gibibytes", "cores"),
    [
        ({}, 64, 64),
        ({"MEM_PER_NODE": "4096", "CPUS_ON_NODE": "8", "CPUS_PER_TASK": "2"}, 4, 2),
        ({"MEM_PER_CPU": "1024", "CPUS_ON_NODE": "3"}, 3, 3),
        ({"MEM_PER_NODE": "0", "CPUS_PER_TASK": ""}, 64, 64),
    ],
)
def test_slurm_without_control_groups(host, variables, gibibytes, cores):
    os.environ.update({f"SLURM_{name}": value for name, value in variables.items()})
    assert (usable_memory(), usable_cores()) == (gibibytes * GIB, cores)


def test_affinity(host, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {3, 7, 9})
    assert usable_cores() == 3


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not enforce these limits.")
@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_job_past_a_ulimit_is_refused(limit):
    script = (
        "import resource; from trees.common.machine.limits import require_memory;"
        f"resource.setrlimit(resource.{limit}, (4 * 10**9, 4 * 10**9));"
        "require_memory(10**8, 'a small job'); require_memory(3 * 10**9, 'a large job')"
    )
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "TooLargeError: a large job needs about 3" in errors


def test_a_search_on_one_usable_core_starts_no_workers(monkeypatch):
    monkeypatch.setattr(workers, "CORES", 1)
    here = os.getpid()
    report = search(Space(1, 2, log_fitness=range(3)), lambda ga, lam: os.getpid() == here)
    assert report.checked > 0
    assert report.failed == 0
