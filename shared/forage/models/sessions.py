"""The one place that makes ONNX Runtime sessions."""

import math
import os
from pathlib import Path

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


def open_session(graph: Path, threads: int, *, fuse: bool = False) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A spinning thread takes the core that another of Forage's processes needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Most graphs are fused as they are assembled, so a search for fusions would only slow the start.
    if not fuse:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # A memory plan is kept for each shape of input, and texts come in hundreds of shapes.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
