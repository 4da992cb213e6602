"""How much of E-ΔUQ+'s top 1,000 on PubMed retrieval keeps.

The reference scores in full every pair within three steps, and the linear stack's best million among all pairs.

python benchmarks/retrieval.py [MODEL_FOLDER]
"""

import sys

import numpy as np

from candor import storage
from candor.contracts import FitContext
from candor.datamodules.links.datamodule import PlanetoidDataModule
from candor.graphs.non_edges import count_non_edges
from candor.lightning_modules.links.plus import eduq_plus
from candor.models.shortlist import ShortlistOptions
from candor.ranking.linear_stack import fit_linear_stack
from candor.ranking.retrieval import Query, best_nearby, best_of_all
from candor.ranking.retrievers import GraphRetriever
from candor.runner.machine import reusing_memory
from candor.runtime.threads import limited_threads
from measuring import print_table

if __name__ == "__main__":
    split = PlanetoidDataModule(source="pubmed").split
    graph, pool, fitting = split.train, ShortlistOptions().pool, (split.train, split.validation, FitContext())
    with limited_threads(1), reusing_memory():
        model = storage.load(sys.argv[1]).scorer if sys.argv[1:] else eduq_plus().fit(*fitting)
        stack = fit_linear_stack(graph, seed=0)
        near = graph.with_edges(best_nearby(graph, Query(barred=graph, overall=count_non_edges(graph))))
        wide = near.plus(best_of_all(stack, graph, Query(barred=graph, overall=1_000_000))).edges
        ranked = wide[np.argsort(-model.predict(graph, wide).logit)]
        query = Query(barred=graph, overall=pool)
        pools = {
            "nearby pairs and hubs, as in a large graph": GraphRetriever().retrieve(graph, query),
            "all searches, as in a small one": GraphRetriever(stack).retrieve(graph, query),
        }
    rows = [
        (name, f"{len(pairs):,}", f"{graph.with_edges(pairs).has_edges(ranked[:1000]).mean():.1%}")
        for name, pairs in pools.items()
    ]
    print_table(["retrieval", "pairs", "share of the top 1,000 kept"], rows)
    first_far = np.argmin(near.has_edges(ranked)) + 1
    print(f"\nOf {len(wide):,} pairs scored in full, the best one beyond three steps ranks {first_far:,}.")
