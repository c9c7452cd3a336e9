"""Real processes under torch.distributed, which meet through a file and talk on loopback."""

import json
import os
import socket
import subprocess
import sys

from support import need

import unconfuse as uc

torch = need("torch")

RANK = """
import json, sys, datetime
import torch, torch.distributed as dist
import unconfuse as uc

backend, meeting, rank, rounds = sys.argv[1], sys.argv[2], int(sys.argv[3]), json.loads(sys.argv[4])
device = "cuda" if backend == "nccl" else "cpu"
dist.init_process_group(
    backend, meeting, datetime.timedelta(seconds=120), world_size=len(rounds[0]), rank=rank
)
seen = []
for shards in rounds:
    accumulator = uc.Accumulator()
    for batch in shards[rank]:
        accumulator.update(*torch.tensor(batch, device=device))
    first, again = accumulator.pooled().result(), accumulator.pooled().result()
    seen.append([first.labels, first.to_numpy().tolist(), first == again])
dist.destroy_process_group()
print(json.dumps(seen))
"""


def run_ranks(backend, rounds, folder):
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    environment = os.environ | {"GLOO_SOCKET_IFNAME": loopback, "NCCL_SOCKET_IFNAME": loopback}
    command = [sys.executable, "-c", RANK, backend, (folder / "meeting").as_uri()]
    ranks = [
        subprocess.Popen(
            [*command, str(rank), json.dumps(rounds)], env=environment, stdout=subprocess.PIPE
        )
        for rank in range(len(rounds[0]))
    ]
    try:
        return [json.loads(rank.communicate(timeout=240)[0].splitlines()[-1]) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()


UNEQUAL = [[[[0, 1], [0, 1]]], [[[1, 2, 2], [2, 2, 2]], [[5], [1]]]]
ONE_EMPTY = [[], [[[1, 1, 0], [1, 0, 0]]]]
POOLED = [[0, 1, 2, 5], [[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 2, 0], [0, 1, 0, 0]], True]


def test_every_rank_gets_the_pooled_result(tmp_path):
    expected = [POOLED, [[0, 1], [[1, 0], [1, 1]], True]]
    assert run_ranks("gloo", [UNEQUAL, ONE_EMPTY], tmp_path) == [expected, expected]


def test_a_lone_process_pools_with_itself():
    accumulator = uc.Accumulator()
    accumulator.update([0, 1], [1, 1])
    assert accumulator.pooled().result().to_numpy().tolist() == [[0, 1], [0, 1]]


if torch.cuda.is_available():

    def test_pooling_on_a_gpu(tmp_path):
        assert run_ranks("nccl", [[UNEQUAL[0] + UNEQUAL[1]]], tmp_path) == [[POOLED]]
