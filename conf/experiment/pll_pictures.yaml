title: Partial labels on pictures
description: >
  The grid of Wang et al. (2022), with a ResNet-18 and their ambiguities, but 200 epochs in place of 800. It takes days
  of a GPU, so add trainer.accelerator=gpu. experiment=pll_pictures_cpu is its small form.
report: {reference: dnpl_plus_cnn}
grid:
  - dataset=fashion_mnist,cifar10 generator.q=0.1,0.3,0.5 method=dnpl_plus_cnn,consistency,dnpl_cnn,proden_cnn,supervised_cnn
    network=resnet18 trainer.max_epochs=200 method.batch_size=256 method.augmentation.shift=0.125 seed=range(3)
  - dataset=cifar100 generator.q=0.01,0.05,0.1 method=dnpl_plus_cnn,consistency,dnpl_cnn,proden_cnn,supervised_cnn
    network=resnet18 trainer.max_epochs=200 method.batch_size=256 method.augmentation.shift=0.125 seed=range(3)
  # PiCO's defaults suit a short fit, so it gets its paper's momenta here.
  - dataset=fashion_mnist,cifar10 generator.q=0.1,0.3,0.5 method=pico
    network=resnet18 trainer.max_epochs=200 method.batch_size=256 method.augmentation.shift=0.125 seed=range(3)
    method.loss.momentum=0.999 method.loss.target_momentum=[0.95,0.8]
  - dataset=cifar100 generator.q=0.01,0.05,0.1 method=pico
    network=resnet18 trainer.max_epochs=200 method.batch_size=256 method.augmentation.shift=0.125 seed=range(3)
    method.loss.momentum=0.999 method.loss.target_momentum=[0.95,0.8]
