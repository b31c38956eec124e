"""Training networks. Only this package needs PyTorch, which the `train` extra installs."""
