app_name: candor-train
header: ""
footer: ""
template: |
  Train and evaluate one method on one data set.

    python train.py dataset=lost method=dnpl seed=0
    python train.py dataset=cora method=eduq_v2 trainer.max_epochs=50
    python train.py -m dataset=cora,citeseer method=vanilla,eduq_v3 seed=0,1 hydra/launcher=joblib

  Partial labels
    dataset:  ${choices:dataset,partial_labels}
    method:   ${choices:method,partial_labels}
    network:  ${choices:network}
    generator: ${choices:generator}

  Links
    dataset:  ${choices:dataset,links}
    method:   ${choices:method,links}

  Either task
    callbacks: ${choices:callbacks}
    logger:    ${choices:logger}

  Without method=, a data set takes its task's recommended method. Any key below can be set as key=value.
  Add --cfg job to a command to see its own keys, or --hydra-help for Hydra's flags.

  $CONFIG
