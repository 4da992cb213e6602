# @package method.network
# The network of the published figures on CIFAR. It needs a GPU.
_target_: candor.networks.convolutional.ResNet18
_partial_: true
filters: 64
