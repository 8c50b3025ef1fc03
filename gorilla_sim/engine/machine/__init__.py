"""What the kernel runs on: vector types, raw memory and cached machine code."""
