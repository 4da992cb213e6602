# Arguments of Lightning's Trainer. Add any other with a plus: +trainer.gradient_clip_val=1
accelerator: cpu
devices: 1  # more share each batch, in a process for each; or a list of GPUs, as [0,2]
strategy: null  # ddp on several devices
precision: null  # 32-true; or bf16-mixed, 16-mixed
max_epochs: 200
