"""The count of cores, and the cache of compiled kernels."""

import os
import shutil
import subprocess
import sys

import pytest

KERNELS = {
    "helper.py": "@inlined\ndef constant():\n    return 1\n",
    "caller.py": "from helper import constant\n@kernel\ndef answer():\n    return constant()\n",
}


def output(*command, **settings):
    return subprocess.run(command, check=True, capture_output=True, text=True, **settings).stdout


@pytest.mark.parametrize(
    "quota",
    [
        "echo 100000 100000 > cpu.max",
        "mkdir cpu; echo 100000 | tee cpu/cpu.cfs_quota_us > cpu/cpu.cfs_period_us",
    ],
    ids=["cgroup 2", "cgroup 1"],
)
def test_a_containers_quota_limits_the_cores(quota):
    """Only the test's own process sees the files of this made-up container."""
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("it needs Linux's user namespaces")
    code = (
        "from facesketch.execution.threads import cores; count = cores();"
        "import scipy.linalg, threadpoolctl;"
        "print(count, max(pool['num_threads'] for pool in threadpoolctl.threadpool_info()))"
    )
    script = f'mount -t tmpfs none /sys/fs/cgroup && (cd /sys/fs/cgroup; {quota}) && "$@"'
    environment = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    command = [*private, "sh", "-c", script, "sh", sys.executable, "-c", code]
    assert output(*command, env=environment) == "1 1\n"


def test_a_kernel_is_loaded_from_its_cache_until_its_helper_changes(tmp_path):
    for name, code in KERNELS.items():
        imports = "from facesketch.execution.kernels import inlined, kernel\n"
        (tmp_path / name).write_text(imports + code)
    code = (
        "import sys; from caller import answer;"
        "print(answer(), len(answer.stats.cache_hits), 'scipy.linalg' in sys.modules)"
    )

    def run():
        return output(sys.executable, "-B", "-c", code, cwd=tmp_path).split()

    assert run()[:2] == ["1", "0"]
    assert run() == ["1", "1", "False"]
    (tmp_path / "helper.py").write_text(imports + KERNELS["helper.py"].replace("1", "2"))
    assert run()[:2] == ["2", "0"]
