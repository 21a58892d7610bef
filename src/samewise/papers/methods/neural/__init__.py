"""What the methods that need PyTorch share."""
