"""What the `precision` setting means on each device."""

from functools import cache

import torch

from ..util.errors import MLParseError


@cache
def has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type != "cpu":
        return False
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    # Earlier versions of PyTorch have no public way to ask.
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def autocast(device: torch.device, precision: str) -> torch.autocast:
    """Return a context for PyTorch: bfloat16 if it is allowed and native, and else float32."""
    is_reduced = precision != "float32" and has_native_bfloat16(device)
    return torch.autocast(device.type, torch.bfloat16, enabled=is_reduced)


def uses_int8(device: torch.device, precision: str, *, can_export: bool = True) -> bool:
    """Tell whether the int8 engine is to predict, and refuse an `int8` that cannot be had.

    Args:
        can_export: Whether the engine has every layer of the network.
    """
    is_possible = can_export and device.type == "cpu"
    if precision == "int8" and not is_possible:
        lacking = "runs only on a CPU" if can_export else "lacks a part of this `model`"
        raise MLParseError(f'The int8 engine {lacking}. Set `precision` to "auto" or "float32".')
    return is_possible and precision != "float32"
