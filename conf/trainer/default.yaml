# Arguments of Lightning's Trainer. Add any other with a plus: +trainer.gradient_clip_val=1
accelerator: cpu
devices: 1
max_epochs: 200
