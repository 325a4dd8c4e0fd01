"""Draws shapes of machine for the lab."""

from random import Random


def draw_shape(random: Random) -> dict[str, int | str]:
    """Return the lab's hardware options for a machine of at most 16 CPUs."""
    sockets, cores, threads = random.choice(
        [(1, 6, 2), (1, 8, 2), (2, 4, 2), (2, 4, 2), (2, 3, 2), (2, 6, 1), (2, 2, 4)]
    )
    shape: dict[str, int | str] = {"sockets": sockets, "cores": cores, "threads": threads}
    oddities: list[dict[str, int | str]] = [{"offline_cpus": str(random.randrange(1, sockets * cores * threads))}]
    if threads > 1:
        oddities += [{"siblings": "split"}, {"small_cores": cores // 2}]
    if cores % 2 == 0:
        oddities += [{"numa_nodes": 2 * sockets}, {"l3_caches": 2}]
    return shape | random.choice(oddities)
