defaults:
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

model: ???
input: ???
output: predictions.csv
trust: []
separator: null
decimal: null
encoding: null
sheet: null

hydra:
  output_subdir: null
  run:
    dir: .
  help:
    template: |
      Apply a saved model to new rows, or to pairs of nodes.

        python predict.py model=RUN_DIR input=new.csv output=predictions.csv

      model    a run's folder, or its model/ folder moved anywhere
      input    rows with the model's columns (candidates optional), or two columns of node ids
      output   a CSV file to write; predictions.csv by default
      trust    modules outside Candor whose classes the model may load, as in trust=[my_method]

      separator, decimal (point or comma), encoding and sheet settle what the input leaves ambiguous.
