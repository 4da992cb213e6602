# @package _global_
# Your own graph: a list of edges or of neighbours, an adjacency matrix, or a file in a graph format.
defaults: [/task/links, _self_, /method: eduq_plus]

shortlist:
  # The length of the list: 1,000, or ten for each source or target.
  size: ${list_size:${.per_node},1000}
  # The share of all true links that you assume to be missing. It scales the probabilities.
  missing_share: 0.1

dataset:
  _target_: candor.datamodules.links.edges.EdgesDataModule
  name: ${stem:${.path}}
  task: links
  # The file. Duplicate edges and self-loops are set aside and reported.
  path: ???
  # `true` checks the list against the test edges, rather than listing new links.
  benchmark: false
  # A table of node features, joined by id, or one for each type of node as `[users.csv,items.csv]`. Nodes without edges
  # are kept. The default is a graph file's own node attributes.
  nodes: null
  # A file of pairs that are known not to be links. They are never proposed.
  exclude: null
  # A copy of `links.csv` with a column of yes and no, from which the share of missing links is estimated. Give only
  # pairs that Candor proposed, with every no. Links that you found in other ways belong among the edges.
  checked: null
  # Columns of the node table to leave out.
  ignore: []
  # Columns of the node table to read as categories.
  categorical: []
  # Whether there are two types of node, with links only between them. With `true` each id names one node. With
  # `columns` user 1 is not film 1. `auto` finds two types if the file declares them, if the columns share no id, have
  # names such as `user_id` and `movie_id` or are numbered separately, or if the graph has several cycles and all are
  # even.
  bipartite: auto
  # Keeps only the rows of this relation, in a file of triples.
  relation: null
  # `true` takes each edge from its source to its target, so that (u, v) and (v, u) are two pairs. A file that declares
  # a direction keeps it only with this option. `method=ncn` takes no direction.
  directed: null
  # The column or edge attribute of times, which makes the run a forecast. It may hold dates, timestamps with or without
  # an offset, Unix times, Excel's day numbers, or plain numbers such as years. Times are shown in UTC. `false` silences
  # the warning about a column that looks like times.
  time: null
  # How far ahead to forecast: `12h`, `7d`, `3months`, or a number in the log's own unit. The default is a round length
  # near a thirtieth of the log. A month is 30 days, unless the log has one date a month.
  horizon: null
  # Forecasts as of this time. If the log goes on for a further horizon, the column `came` marks what followed.
  until: null
  # The column of each edge's first node. By default it has a usual name, or is the first that can hold nodes.
  source: null
  # The column of each edge's second node.
  target: null
  # Whether the first row names the columns. It is inferred.
  header: null
  # The column whose zeros and negative values mark known non-links. By default it is one with a name such as `label`,
  # `liked` or `weight`. `false` takes every row as a link, even one with a low rating.
  label: null
  # The column of ratings, counts or strengths. It is inferred, and `false` ignores all but their sign.
  weight: null
  # The least value that is a link. For ratings the default is 70% of the top of the scale, such as 4 of 5. A lower
  # rating is a known non-link.
  min_weight: null
  # `true` takes every id as typed. `false` merges ids that differ only in letter case, spacing or leading zeros. By
  # default Candor merges rare slips of case, and otherwise asks.
  exact_ids: null
  # The column of ids in the node table. It is inferred.
  node_id: null
  # The name of the adjacency matrix in a MATLAB file.
  variable: null
  # What stands between the cells of the edge file: a character, `tab`, `comma`, `semicolon`, `pipe` or `space`. It is
  # inferred, and always so for the other files.
  separator: null
  # `point` or `comma`. It is inferred.
  decimal: null
  # The file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
  encoding: null
  # The sheet of the edge file's workbook. The default is the longest that is not hidden.
  sheet: null
