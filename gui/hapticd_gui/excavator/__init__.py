"""The Excavator tab."""
