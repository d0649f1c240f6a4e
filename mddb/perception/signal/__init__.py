"""What pixels and samples say without a pretrained model: colours, textures and spectra."""
