"""llama.cpp's server through the xllamacpp wheel, taking `llama-server`'s own arguments.

Run as a child process, by `server.py`.
"""

import argparse
import os
import threading

import psutil
import xllamacpp


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--model")
    parser.add_argument("--host")
    for number in ("--port", "--ctx-size", "--parallel", "--batch-size"):
        parser.add_argument(number, type=int)
    given = parser.parse_args()

    params = xllamacpp.CommonParams()
    params.model.path = given.model
    params.hostnames, params.port = [given.host], given.port
    params.n_ctx, params.n_parallel = given.ctx_size, given.parallel
    params.n_batch = params.n_ubatch = given.batch_size
    params.cache_ram_mib = int(os.environ["LLAMA_ARG_CACHE_RAM"])
    params.api_keys = [os.environ["LLAMA_API_KEY"]]
    params.ui = params.endpoint_slots = False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    threading.Event().wait()


def _threads() -> int:
    """One for each real core that this process may use: more only slows it down."""
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        return min(cores, len(os.sched_getaffinity(0)))
    return cores


if __name__ == "__main__":
    main()
