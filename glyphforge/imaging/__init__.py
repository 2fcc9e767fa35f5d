"""Pictures: rasterising fonts, finding ink, cutting pages and denoising."""
