# @package _global_
# E-ΔUQ v1: a deterministic encoder, and one anchor for both ends of a pair in the decoder.
defaults: [eduq_v2, _self_]

method:
  name: eduq_v1
  task: links
  anchoring:
    at: decoder
    inputs: [0, 1]
    append_at: decoder.mlp
    source: encoder
    gradient: true  # through the anchors; without it the embeddings drift away together
