"""The three uses of the seam. Each is compiled apart from the kernel, when it is first needed."""
