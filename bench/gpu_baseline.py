"""PyTorch's figures for the work that muster-probe times on one GPU, as `METRIC VALUE` lines."""

import statistics
from collections.abc import Callable

import torch

SIDE = 8192
GIB = 1 << 30


def seconds_per_call(work: Callable[[], object], calls: int) -> float:
    """The median of five batches, timed on the GPU after one that warms up."""
    batches = []
    for _ in range(6):
        start = torch.cuda.Event(enable_timing=True)
        stop = torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(calls):
            work()
        stop.record()
        stop.synchronize()
        batches.append(start.elapsed_time(stop) / 1e3 / calls)
    return float(statistics.median(batches[1:]))


def gemm_tflops() -> float:
    """The probe's kind of data: the power drawn, and so the clock, depends on it."""
    a, b = (torch.randint(-127, 128, (SIDE, SIDE), device="cuda").bfloat16() for _ in range(2))
    return 2 * SIDE**3 / seconds_per_call(lambda: torch.mm(a, b.T, out_dtype=torch.float32), 160) / 1e12


def noise(size: int, device: str) -> torch.Tensor:
    data = torch.randint(0, 256, (size,), dtype=torch.uint8, device=device)
    return data.pin_memory() if device == "cpu" else data


def copy_gbps(size: int, source_device: str, target_device: str) -> float:
    source, target = noise(size, source_device), noise(size, target_device)
    return size / seconds_per_call(lambda: target.copy_(source, non_blocking=True), 20) / 1e9


def main() -> None:
    print(f"gemmTFLOPs {gemm_tflops():.1f}")
    print(f"memoryBandwidthGBps {2 * copy_gbps(GIB, 'cuda', 'cuda'):.1f}")
    print(f"hostToDeviceGBps {copy_gbps(GIB // 4, 'cpu', 'cuda'):.1f}")
    print(f"deviceToHostGBps {copy_gbps(GIB // 4, 'cuda', 'cpu'):.1f}")


if __name__ == "__main__":
    main()
