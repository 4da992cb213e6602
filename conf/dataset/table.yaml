# @package _global_
# Your own table of rows with candidates, votes or one noisy label each.
defaults: [_self_, /generator: null, /method: blend]

save_model: true
# An earlier run's folder, whose unchanged fits are taken over. By default Candor looks in `hydra.run.dir`, in the
# folder of your answers, and among the ten latest runs beside this one.
reuse: null
resolve:
  # How votes are weighed. The default, `correlated`, allows for annotators who err together and recognises labelling
  # rules. `dawid_skene` takes their errors for independent. `majority` counts every vote the same.
  # `{_target_:mine.Mine}` names your own.
  aggregator: null
  # A column of up to 1,000 values, each of which gets its own class shares in `shares.csv`. A value needs five random
  # checks for a useful interval. The column stays a feature unless `dataset.ignore` names it.
  by: null
  # `true` trains on your checks too. That takes as long as the first run, and helps most with sets.
  refit: null
  # A share such as 0.95. The column `accept` then marks rows of which that share is right.
  precision: null
  # A share such as 0.9. The column `label_set` then holds the true class that often.
  coverage: null
  # The share of sets that lack the true class, or of single labels that are wrong. By default it is estimated, and 0
  # trusts them all.
  miss_rate: null
  # How many rows to check next; 100 by default.
  batch: null
  # The share of a later batch that is random; 0.2 by default. The rest are the most doubtful rows.
  random_share: null

dataset:
  _target_: candor.datamodules.partial_labels.table.TableDataModule
  name: ${stem:${.path}}
  task: partial_labels
  # The file.
  path: ???
  # One column of sets, votes or single labels. Or several columns, as `[finch,wren]` or `is_*`, each of which says yes
  # or no to a class, counts its votes, or holds one annotator's votes. In a MATLAB or `.npz` file this option,
  # `features` and `label` name variables, and `train.data` is a field of a struct.
  candidates: null
  # What those columns hold, if Candor asks: `sets`, `indicators`, `votes` or `counts`.
  layout: null
  # Further answers that are no vote, such as `[0,unsure]`. Empty cells, `NA`, parse failures and refusals in English
  # are never votes, nor are −1 and −99 outside a scale.
  abstain: null
  # The only valid classes. Any other answer is no vote.
  classes: null
  # The column that names the rows. The default is one called `id`, or else the row's number.
  id: null
  # The column that says who voted, in a table with a row for each vote. One annotator's several rows for an item are
  # one set. A column named `count` in its place says how many votes a row stands for.
  annotator: null
  # A file with the votes, or a list of files, joined to the table by `dataset.id`. Among several, a file that names no
  # annotator is one annotator's.
  votes: null
  # `false` joins an item's votes into a plain set. Answers that never agree are joined anyway.
  weigh_votes: null
  # A file with the columns `child` and `parent`, to any depth. A coarse label then stands for the set of its leaves. A
  # verified label must be a leaf.
  hierarchy: null
  # The column of true labels, where they are known. They measure accuracy and never train. If 20 or more ambiguous rows
  # have one, they also calibrate the probabilities.
  label: null
  # The file that `review.html` saves, or a filled-in `to_check.csv`. In a list of files, a later one corrects an
  # earlier one.
  checked: null
  # `true` says that you drew the rows of `label`, and checks without a `sample`, at random.
  random_sample: null
  # Rows with the same value in this column stay in one fold. Without it, equal rows stay together if over 5% of the
  # rows repeat another's features.
  group: null
  # The columns to learn from. By default these are all others, except those that are constant, count the rows, hold
  # free text, look like the true label or repeat the candidates. A missing number is filled with the median and marked
  # by a second feature. Dates become days. A category gives a feature for each of its 100 commonest values.
  features: null
  # A column of text, or a list. In a table with no other feature, columns of sentences are found.
  text: null
  # A column of picture files, or a list. A relative name starts from the table's folder. A file's name is never a
  # feature.
  image: null
  # What turns texts and pictures into features: a Hugging Face name, a folder or `tfidf`, or `{text:A,image:B}` for
  # both. Pictures get `facebook/dinov2-small`. Texts get `sentence-transformers/all-MiniLM-L6-v2`, which knows English,
  # or `sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2` if over a tenth of them are not in Latin letters.
  # If the default for text cannot be loaded, Candor warns and uses `tfidf`. Any other encoder that cannot be loaded
  # stops the run.
  encoder: null
  # Goes before each text, in place of the encoder's own prompt. E5 models expect `"query: "`.
  text_prefix: null
  # `true` also trains the encoders' last layers in each fit, which takes several times as long. The result is averaged
  # with the method's own model, by how well each does on held-out rows. It stands for
  # `{layers:2,epochs:3,lr:0.0003,batch_size:32}`, and you may give any of those instead.
  finetune: null
  # For a method that learns from pixels, the longer side to which the pictures are brought. By default they keep their
  # typical size, up to 64.
  picture_size: null
  # `true` lets such a method train on mirror images too. That helps with photographs, and spoils letters and arrows.
  mirror: null
  # Columns to leave out.
  ignore: []
  # Columns to read as categories, although they look like numbers or free text.
  categorical: []
  # What happens to a row without an answer. By default it is `unlabelled`: no fit sees it, and the model labels it.
  # `drop` leaves it without a label, and `error` refuses it.
  empty_sets: null
  # What stands between cells: a character, `tab`, `comma`, `semicolon`, `pipe` or `space`. It is inferred.
  separator: null
  # What joins the names in a set: the same, or `slash`. It is inferred.
  candidate_separator: null
  # `point` or `comma`. It is inferred.
  decimal: null
  # `day_first` or `month_first`, for dates such as 1/2/2024 if none shows the order.
  date_order: null
  # The file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
  encoding: null
  # The sheet of a workbook. The default is the longest that is not hidden.
  sheet: null
  by: ${resolve.by}
  refit: ${resolve.refit}
  seed: ${seed}
  # Each row is resolved by the one of these folds that did not train on it.
  folds: 10
  # The share of each training fold that is held out for the `val/` metrics and for callbacks.
  validation_share: 0.0
  # How the features are scaled, for the methods that leave it to the data set.
  scaling: zscore
