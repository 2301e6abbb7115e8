"""The one place that makes ONNX Runtime sessions."""

import math
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from forage.errors import Code, ForageError
from forage.models.devices import PROVIDERS, Device

if TYPE_CHECKING:
    import onnxruntime

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores(quota_file: Path = _CPU_QUOTA) -> int:
    """The cores that this process may keep busy. ONNX Runtime's own count ignores a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = quota_file.read_text().split()
        return min(cores, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):  # no cgroup, or a quota of "max"
        return cores


@cache
def _share_one_arena() -> None:
    """An arena keeps the memory of its busiest moment, and by default each session has one."""
    import onnxruntime

    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(memory, None)


def open_session(
    graph: Path, threads: int, device: Device = Device.CPU, *, fuse: bool = False
) -> "onnxruntime.InferenceSession":
    # Imported here: most services open a graph only if an index has a trained model.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A thread spins across the gaps between operators. Any longer, and it takes another process's core.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "100")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Most graphs are fused as they are assembled, so a search for fusions would only slow the start.
    if not fuse:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # A memory plan is kept for each shape of input, and texts come in hundreds of shapes.
    options.enable_mem_pattern = False
    _share_one_arena()
    options.add_session_config_entry("session.use_env_allocators", "1")
    if device is Device.CUDA:
        onnxruntime.preload_dlls()  # the loader does not look where pip puts CUDA's libraries
    session = onnxruntime.InferenceSession(graph, options, providers=[PROVIDERS[device]])
    # ONNX Runtime goes on with the CPU when it cannot have what was asked for.
    if PROVIDERS[device] not in session.get_providers():
        raise ForageError(
            Code.UNAVAILABLE,
            "The model could not be put on a GPU. That needs onnxruntime-gpu, NVIDIA's driver and free GPU "
            "memory; the log says what is missing. FORAGE_DEVICE=cpu does without.",
        )
    return session
