# @package method
network: {input_dropout: 0.3, projection_dropout: 0.1, output_dropout: 0.0, edge_dropout: 0.0, block_dropout: 0.05, head_blocks: 1}
batching: {size: 2048}
optimizer: {lr: 0.002, lr_of: {encoder: 0.0097}}
