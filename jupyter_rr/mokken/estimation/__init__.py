"""The numerics of Mokken scaling: arrays in, arrays out."""
