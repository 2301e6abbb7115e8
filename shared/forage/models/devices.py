"""What a model's graphs are built for and run on."""

import logging
from enum import StrEnum
from functools import cache

import numpy as np

from forage.settings import Settings

log = logging.getLogger(__name__)


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"


PROVIDERS = {Device.CPU: "CPUExecutionProvider", Device.CUDA: "CUDAExecutionProvider"}


def chosen_device(settings: Settings) -> Device:
    """One that is named is not looked for, so that an image can be built on a machine without it."""
    if settings.device != "auto":
        return Device(settings.device)
    return Device.CUDA if _gpu_answers() else Device.CPU


@cache
def _gpu_answers() -> bool:
    import onnxruntime

    # The list says what ONNX Runtime was compiled with, and not what the machine has.
    if PROVIDERS[Device.CUDA] not in onnxruntime.get_available_providers():
        return False
    onnxruntime.preload_dlls()
    try:
        onnxruntime.OrtValue.ortvalue_from_numpy(np.zeros(1, np.float32), "cuda")
    except RuntimeError as error:
        log.warning("No GPU can be used, so models run on the CPU: %s", str(error))
        return False
    return True
