"""The same as large_graph.py on two million nodes and ten million edges."""

from large_graph import measure

if __name__ == "__main__":
    measure(scale=10)
