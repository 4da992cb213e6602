# @package method
network: {dropout: 0.5}
optimizer: {lr: 0.003}
