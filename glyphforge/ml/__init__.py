"""Networks, training and sampling: the only package that imports torch."""
