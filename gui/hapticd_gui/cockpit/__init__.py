"""What the tabs that drive a simulator share: inputs, keys, gauges, cameras and a benchmark."""
