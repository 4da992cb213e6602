# @package method.network
# A small convolutional network, which trains in minutes on a CPU.
_target_: candor.networks.convolutional.CNN
_partial_: true
filters: 16
hidden: 128
dropout: 0.0
