# @package _global_
# DNPL's network with a loss that keeps common classes from swallowing rare ones. Alone it does harm where wrong
# candidates are drawn evenly, so prefer `dnpl_plus`, which averages the two losses.
defaults: [dnpl, _self_]

method:
  name: dnpl_balanced
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.balance.BalancedLoss
    power: 0.7  # how far a common class is still favoured within a set, from 0 to 1
    memory: 0.7
