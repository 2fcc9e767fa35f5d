"""Font files: reading them, and compiling outlines into them."""
