"""A sweep of twelve jobs, as a whole command with its report, on one core and on two."""

from measuring import print_table, python

GRID = ["dataset=cora,citeseer", "method=eduq_v2,eduq_v3", "seed=range(3)"]

if __name__ == "__main__":
    one, two = (python("-m", "candor.sweep", *GRID, cores=cores).seconds for cores in (1, 2))
    print_table(
        ["grid", "one core, seconds", "two cores, seconds", "times as fast"],
        [("12 jobs", f"{one:.0f}", f"{two:.0f}", f"{one / two:.2f}")],
    )
