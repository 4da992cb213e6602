title: Partial labels on 12,000 Fashion-MNIST pictures
description: Each wrong class is a candidate with probability 0.7. A small network trains for a few minutes on a CPU.
report: {reference: dnpl_plus_cnn}
grid:
  - dataset=fashion_mnist dataset.train_rows=12000 generator.q=0.7
    method=dnpl_plus_cnn,dnpl_cnn,proden_cnn,consistency,pico,supervised_cnn seed=range(3)
