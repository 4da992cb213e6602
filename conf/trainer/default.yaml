# Arguments of Lightning's Trainer. Add any other with a plus, as in `+trainer.gradient_clip_val=1`.
accelerator: cpu  # `cpu`, `gpu`, `auto` or any other of Lightning's
devices: 1  # how many devices share each batch, with a process for each; or a list of GPUs, such as `[0,2]`
strategy: null  # Lightning's strategy; `ddp` on several devices
precision: null  # `32-true` by default, or `bf16-mixed` or `16-mixed`; partial labels also take `64-true`
max_epochs: 200  # the number of epochs; most methods set their own
