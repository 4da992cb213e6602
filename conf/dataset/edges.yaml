# @package _global_
# Your own graph: an edge list, GraphML, GML, Matrix Market or a MATLAB adjacency matrix.
defaults: [/task/links, _self_, /method: eduq_plus]

shortlist:
  size: 1000
  missing_share: 0.1

dataset:
  _target_: candor.datamodules.links.edges.EdgesDataModule
  name: ${stem:${.path}}
  task: links
  path: ???
  benchmark: false  # true checks the shortlist against the test edges, rather than list new links
  nodes: null  # a table of node features, joined by id
  exclude: null  # a file of pairs known not to be links
  ignore: []  # node columns to leave out
  categorical: []  # node columns to read as categories
  bipartite: auto  # or true, false
  # Found from the files unless given:
  source: null  # the two columns of an edge list
  target: null
  header: null  # true or false
  node_id: null
  variable: null  # the adjacency matrix in a MATLAB file
  separator: null  # a character, or tab, comma, semicolon, pipe, space
  decimal: null  # point or comma
  encoding: null
  sheet: null
