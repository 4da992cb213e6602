defaults:
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

# A run's folder, or its `model/` folder moved anywhere, or a model that was saved from Python.
model: ???
# For labels, rows with the model's columns. Their sets are read from the training file's columns, from one named
# `candidates`, or from the one column that holds the model's classes; without any, every class is allowed. A model that
# was fitted on a matrix takes a matrix, or a table of just its features in their order. For links, two columns of node
# ids or one. If an id can name a node of either type, the header says which, as `user_id`, `source` or `target`.
input: null
# The CSV file to write. It has tabs if its name ends in `.tsv`.
output: predictions.csv
# The modules of yours whose classes the model may load, as in `trust=[mine]`. Loading runs their code.
trust: []
# What stands between the cells of the input, if Candor should not find that itself.
separator: null
# `point` or `comma`, if the input leaves it open.
decimal: null
# The input's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
encoding: null
# The sheet of a workbook to read.
sheet: null
# How many links to give for each node of `input`; 10 by default. Without an input, it gives the best of all pairs. A
# model that made no list ranks by `score`, and leaves `probability` empty.
top: null
# How many similar nodes of the same type to give for each node of `input`. The `similarity` runs from 0 to 1 and is no
# probability.
similar: null
# A table of further edges, which count as known without training again. Its nodes may be new. Labels and ratings are
# read as in training, so a low rating removes a known edge, and a new weight replaces an old one. A forecast needs
# their times too, and moves on to the last of them.
edges: null
# A table of further nodes with the columns that were used in training, or one for each type as `[users.csv,films.csv]`.
# Rows of known nodes are ignored. If the features were an array, a row is an id and then those numbers. A model of
# version 0.1 takes no such table.
nodes: null
# `cpu`, `gpu`, `auto` or a name such as `cuda:1`. By default only encoders take a GPU.
device: null
# Replaces an output that this command did not write, or that you have edited.
overwrite: false

hydra:
  output_subdir: null
  run:
    dir: .
  help:
    template: |
      Apply a saved model to new rows, or ask it about pairs or nodes.

        python predict.py model=RUN_DIR input=new.csv output=predictions.csv

      model    a run's folder, or its model/ folder moved anywhere
      input    rows with the model's columns (candidates optional), two columns of node ids, or one
      output   a CSV file to write; predictions.csv by default
      trust    modules outside Candor whose classes the model may load, as in trust=[my_method]
      device   cpu, gpu, auto or a name such as cuda:1; by default only encoders take a GPU

      overwrite=true replaces an output that predict.py did not write, or that you have edited.

      For links:

      top      how many links to give for each node of the input; without an input, the best of all pairs
      similar  how many of the most similar nodes to give for each node of the input
      edges    a file of further edges, which count as known without training again
      nodes    a table of further nodes with their features, or one for each side: [users.csv,items.csv]

      separator, decimal (point or comma), encoding and sheet settle what the input leaves ambiguous.
