"""What was recorded: waveforms, a meter's readings, and labelled sets of them."""
