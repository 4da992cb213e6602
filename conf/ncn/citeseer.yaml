# @package method
network: {input_dropout: 0.4, projection_dropout: 0.75, output_dropout: 0.0, edge_dropout: 0.0, block_dropout: 0.55, head_blocks: 2}
batching: {size: 384}
optimizer: {lr: 0.0078, lr_of: {encoder: 0.0085}}
